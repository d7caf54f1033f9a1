// A stable sort of long arrays of doubles by 32-bit codes. A code rises with its value, below the number of its array,
// so one radix sort takes a whole batch. The few values that share a code are then compared in full.
#pragma once

#include "kernels/parallel/launch.hpp"

namespace qflip::cuda {

// A batch of this many entries leaves at least 64 codes for each.
inline constexpr Int64 most_coded_entries = 1 << 25;

// All the arrays of a batch, end to end.
struct CodedEntries {
  Uint32* codes;
  Uint32* origin;
};

struct Extent {
  double below;  // how far the values reach below the array's first, and above it
  double above;
};

template <class Backend>
void assign_codes(Backend& backend, int problems, int length, Rows<double> keys, Rows<Extent> extents,
                  CodedEntries out) {
  const Grid grid = grid_of_spans(problems, length);
  backend.launch(grid, [=] QFLIP_KERNEL(auto& team, int problem, int part) {
    const Span span(part, length);
    const double* values = keys[problem];
    const double below = team.max(span.length, [&](int i) { return larger(values[0] - values[span.first + i], 0.0); });
    const double above = team.max(span.length, [&](int i) { return larger(values[span.first + i] - values[0], 0.0); });
    if (team.leads()) extents[problem][part] = {below, above};
  });
  const Uint32 levels = UINT32_MAX / problems;
  backend.launch(grid, [=] QFLIP_KERNEL(auto& team, int problem, int part) {
    const Span span(part, length);
    const double* values = keys[problem];
    const double below = team.max(grid.parts, [&](int k) { return extents[problem][k].below; });
    const double above = team.max(grid.parts, [&](int k) { return extents[problem][k].above; });
    const double low = values[0] - below;
    const double scale = (levels - 1) / larger(below + above, 1e-200);
    team.for_each(span.length, [&](int offset) {
      const int i = span.first + offset;
      const double level = smaller(larger((values[i] - low) * scale, 0.0), levels - 1.0);
      out.codes[Int64{problem} * length + i] = problem * levels + static_cast<Uint32>(level);
      out.origin[Int64{problem} * length + i] = i;
    });
  });
}

// Orders each short run of one code. A long run is left as it is, and if its values differ, `unsettled` grows.
template <class Backend>
void settle_codes(Backend& backend, int problems, int length, Rows<double> keys, CodedEntries coded,
                  Rows<double> sorted, Rows<Uint32> origin, Uint64* unsettled) {
  constexpr int longest_run = 32;
  backend.launch(grid_of_spans(problems, length), [=] QFLIP_KERNEL(auto& team, int problem, int part) {
    const Span span(part, length);
    const Uint32* codes = coded.codes + Int64{problem} * length;
    const Uint32* from = coded.origin + Int64{problem} * length;
    const auto value_at = [&](int place) { return keys[problem][from[place]]; };
    const Uint64 mixed = team.sum(span.length, [&](int offset) {
      const int place = span.first + offset;
      const double value = value_at(place);
      int first = place;
      int last = place;
      while (first > 0 && last - first < longest_run && codes[first - 1] == codes[place]) --first;
      while (last + 1 < length && last - first < longest_run && codes[last + 1] == codes[place]) ++last;
      const bool is_long = last - first == longest_run;
      int target = place;
      for (int other = first; other < place && !is_long; ++other) target -= value_at(other) > value;
      for (int other = last; other > place && !is_long; --other) target += value_at(other) < value;
      sorted[problem][target] = value;
      origin[problem][target] = from[place];
      return Uint64{is_long && first < place && value_at(place - 1) != value};
    });
    if (team.leads() && mixed > 0) team.add(unsettled, mixed);
  });
}

template <class Backend>
class CodeSort {
 public:
  CodeSort(Backend& backend, Memory<Backend>& memory, int length, Int64 stride, int capacity, bool gives_origin)
      : backend_(backend),
        length_(length),
        radix_sort_(backend, memory, Int64{capacity} * length),
        full_sort_(backend, memory, length, stride, capacity, gives_origin),
        extents_(memory.template rows<Extent>(capacity, divide_up(length, span_length))),
        unsettled_(memory.template array<Uint64>(1)) {
    for (CodedEntries& entries : buffers_)
      entries = {memory.template array<Uint32>(Int64{capacity} * length),
                 memory.template array<Uint32>(Int64{capacity} * length)};
  }

  // Values that crowd into a tiny part of their range are sorted in full, which destroys `keys`.
  void sort(int problems, Rows<double> keys, Rows<double> sorted, Rows<Uint32> origin) {
    assign_codes(backend_, problems, length_, keys, extents_, buffers_[0]);
    const CodedEntries coded = radix_sort_.sort(problems * length_, buffers_);
    backend_.zero(unsettled_, 1);
    settle_codes(backend_, problems, length_, keys, coded, sorted, origin, unsettled_);
    if (to_host(backend_, unsettled_, 1).front() > 0) full_sort_.sort(problems, keys, sorted, origin);
  }

 private:
  Backend& backend_;
  int length_;
  typename Backend::RadixSort radix_sort_;
  typename Backend::FullSort full_sort_;
  Rows<Extent> extents_;
  Uint64* unsettled_;
  std::array<CodedEntries, 2> buffers_{};
};

}  // namespace qflip::cuda
