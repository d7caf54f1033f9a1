#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include "kernels/cuda/sorter.cuh"

namespace qflip::cuda {
namespace {

struct SegmentEdge {
  int stride;
  int offset;

  __host__ __device__ int operator()(int segment) const { return segment * stride + offset; }
};

// The arguments of one call to CUB. With no workspace, the call only sets `bytes`.
struct SortCall {
  void* workspace;
  std::size_t bytes;
  cub::DoubleBuffer<double> keys;
  cub::DoubleBuffer<Uint32> origin;

  void run(bool whole_device, int segments, int length, int stride, cudaStream_t stream) {
    const auto edges = [stride](int offset) {
      return thrust::make_transform_iterator(thrust::counting_iterator<int>(0), SegmentEdge{stride, offset});
    };
    check(whole_device ? cub::DeviceRadixSort::SortPairs(workspace, bytes, keys, origin, length, 0, 64, stream)
                       : cub::DeviceSegmentedSort::StableSortPairs(workspace, bytes, keys, origin, segments * stride,
                                                                   segments, edges(0), edges(length), stream),
          "sorting");
  }
};

void number_entries(Context& context, int problems, int length, Rows<Uint32> origin) {
  context.launch(grid_of_spans(problems, length), [=] __device__(BlockTeam & team, int problem, int part) {
    const Span span(part, length);
    team.for_each(span.length, [&](int i) { origin[problem][span.first + i] = span.first + i; });
  });
}

// CUB leaves its result in either of two buffers.
template <class T>
void move_result(Context& context, int problems, int length, Rows<T> from, Rows<T> to) {
  if (from.data == to.data) return;
  context.launch(grid_of_spans(problems, length), [=] __device__(BlockTeam & team, int problem, int part) {
    const Span span(part, length);
    team.for_each(span.length, [&](int i) { to[problem][span.first + i] = from[problem][span.first + i]; });
  });
}

}  // namespace

std::size_t CubSorter::query_workspace(int capacity) {
  SortCall call{};
  call.run(one_at_a_time(), capacity, length_, static_cast<int>(stride_), context_.stream());
  return larger<std::size_t>(call.bytes, 1);  // a null workspace would turn each sort into a query
}

void CubSorter::sort(int problems, Rows<double> keys, Rows<double> sorted, Rows<Uint32> origin) {
  number_entries(context_, problems, length_, origin);
  const int segments = one_at_a_time() ? 1 : problems;
  for (int p = 0; p < problems; p += segments) {
    SortCall call{workspace_, workspace_bytes_, {keys[p], sorted[p]}, {origin[p], spare_origin_}};
    call.run(one_at_a_time(), segments, length_, static_cast<int>(stride_), context_.stream());
    move_result<double>(context_, segments, length_, {call.keys.Current(), stride_}, {sorted[p], stride_});
    move_result<Uint32>(context_, segments, length_, {call.origin.Current(), stride_}, {origin[p], stride_});
  }
}

CodedEntries CubRadixSort::sort(int count, const std::array<CodedEntries, 2>& buffers) {
  cub::DoubleBuffer<Uint32> codes(buffers[0].codes, buffers[1].codes);
  cub::DoubleBuffer<Uint32> origin(buffers[0].origin, buffers[1].origin);
  check(cub::DeviceRadixSort::SortPairs(workspace_, workspace_bytes_, codes, origin, count, 0, 32, context_.stream()),
        "sorting");
  return {codes.Current(), origin.Current()};
}

}  // namespace qflip::cuda
