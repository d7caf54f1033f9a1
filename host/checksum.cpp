#include "host/checksum.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace qflip {

Uint64 checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace qflip
