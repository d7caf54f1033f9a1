// Stable sorts by CUB: all of a batch in one call, or the whole GPU on each long array in turn.
#pragma once

#include "kernels/cuda/context.cuh"

namespace qflip::cuda {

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

}  // namespace qflip::cuda
