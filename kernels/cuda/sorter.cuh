// Stable sorts by CUB.
#pragma once

#include "kernels/cuda/context.cuh"
#include "kernels/cuda/tuned/code_sort.cuh"

namespace qflip::cuda {

// Of doubles: all of a batch in one call, or the whole GPU on each long array in turn.
class CubSorter {
 public:
  template <class Backend>
  CubSorter(Backend& backend, Memory<Backend>& memory, int length, Int64 stride, int capacity, bool /*gives_origin*/)
      : context_(backend),
        length_(length),
        stride_(stride),
        workspace_bytes_(query_workspace(capacity)),
        workspace_(memory.template array<char>(static_cast<Int64>(workspace_bytes_))),
        spare_origin_(memory.template array<Uint32>((one_at_a_time() ? 1 : capacity) * stride)) {}

  // Destroys `keys`. All three have the stride given to the constructor.
  void sort(int problems, Rows<double> keys, Rows<double> sorted, Rows<Uint32> origin);

 private:
  // A segmented sort gives each segment one block, which is too few for long ones.
  [[nodiscard]] bool one_at_a_time() const { return length_ >= 1 << 17; }
  std::size_t query_workspace(int capacity);

  Context& context_;
  int length_;
  Int64 stride_;
  std::size_t workspace_bytes_;
  char* workspace_;
  Uint32* spare_origin_;
};

// Of 32-bit codes.
class CubRadixSort {
 public:
  template <class Backend>
  CubRadixSort(Backend& backend, Memory<Backend>& memory, Int64 most) : context_(backend) {
    sort(static_cast<int>(most), {});  // with no workspace, this only finds its size
    workspace_ = memory.template array<char>(static_cast<Int64>(workspace_bytes_));
  }

  // The entries start in the first buffer, and end in the one that is returned.
  CodedEntries sort(int count, const std::array<CodedEntries, 2>& buffers);

 private:
  Context& context_;
  std::size_t workspace_bytes_ = 0;
  char* workspace_ = nullptr;
};

}  // namespace qflip::cuda
