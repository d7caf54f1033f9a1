// The rows whose trace is not zero, so that sparse features never cost their full length.
#pragma once

#include "kernels/portable.hpp"

namespace qflip {

// A team's leader edits it.
class TracedRows {
 public:
  static Int64 storage(int rows) { return 1 + 2 * Int64{rows}; }

  QFLIP_HOST_DEVICE TracedRows(int* memory, int rows) : memory_(memory), rows_(rows) {}

  [[nodiscard]] QFLIP_HOST_DEVICE int& count() const { return memory_[0]; }
  QFLIP_HOST_DEVICE int& operator[](int place) const { return memory_[1 + place]; }

  // How many more calls of age() the row will last; 0 if it is not listed.
  [[nodiscard]] QFLIP_HOST_DEVICE int& life(int row) const { return memory_[1 + Int64{rows_} + row]; }

  QFLIP_HOST_DEVICE void touch(int row, int lifetime) const {
    if (life(row) == 0) (*this)[count()++] = row;
    life(row) = lifetime;
  }

  QFLIP_HOST_DEVICE void age(int by) const {
    const int before = count();
    int kept = 0;
    for (int place = 0; place < before; ++place) {
      const int row = (*this)[place];
      life(row) = larger(0, life(row) - by);
      if (life(row) > 0) (*this)[kept++] = row;
    }
    count() = kept;
  }

 private:
  int* memory_;
  int rows_;
};

}  // namespace qflip
