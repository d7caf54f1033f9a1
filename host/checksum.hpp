#pragma once

#include <string_view>

#include "kernels/portable.hpp"

namespace qflip {

// XXH3, 64 bits.
Uint64 checksum(std::string_view bytes);

}  // namespace qflip
