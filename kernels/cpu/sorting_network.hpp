// A bitonic sort of 32-bit codes, with no branch on their values.
#pragma once

#include "kernels/portable.hpp"

namespace qflip::cpu {

inline constexpr int most_in_network = 4096;

// The power of two that `length` codes are padded to.
int network_size(int length);

// The low bits of code i must hold i. Returns #{i < j : code i > code j} if it `counts`, and otherwise 0.
Uint64 sort_codes(std::int32_t* codes, int size, bool counts);

}  // namespace qflip::cpu
