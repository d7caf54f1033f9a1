// Philox4x32-10 (Salmon et al., 2011). Random numbers are addressed by what they are for, never consumed in order.
#pragma once

#include <array>

#include "kernels/portable.hpp"

namespace qflip {

// Every use of random numbers has its own entry here. The values are part of what a seed means.
enum class Purpose : std::uint8_t {
  q_values = 0,
  basis = 1,
  sample_direction = 2,
  sample_length = 3,
  singularity_probe = 4,
  experience = 5,
  replay = 6,
  lookahead = 7,
  network_weights = 8,
  features = 9,
  descent_start = 10,
};

using RandomBlock = std::array<Uint32, 4>;

// Words sit in the low halves of 64-bit lanes, so one round serves scalars and SIMD registers alike.
template <class Lanes, class MultiplyLowHalves>
QFLIP_HOST_DEVICE void philox_round(std::array<Lanes, 4>& words, Uint64 key, Uint32 round, MultiplyLowHalves multiply) {
  const Uint64 key0 = static_cast<Uint32>(key) + round * 0x9E3779B9U;
  const Uint64 key1 = static_cast<Uint32>(key >> 32) + round * 0xBB67AE85U;
  const Lanes product0 = multiply(words[0], 0xD2511F53U);
  const Lanes product1 = multiply(words[2], 0xCD9E8D57U);
  words = {(product1 >> 32) ^ (words[1] ^ key0), product1, (product0 >> 32) ^ (words[3] ^ key1), product0};
}

inline constexpr Uint32 philox_rounds = 10;

// 2⁶⁴ blocks. The counter is (position, position >> 32, owner, label) and the key is the seed.
struct RandomStream {
  Uint64 seed;
  Uint32 owner;  // a trial or a learner
  Uint32 label;  // the purpose, and below it 28 bits that tell problems apart (N, in a sweep)

  QFLIP_HOST_DEVICE RandomStream(Uint64 run_seed, Purpose purpose, Int64 owner_index, int problem = 0)
      : seed(run_seed),
        owner(static_cast<Uint32>(owner_index)),
        label(static_cast<Uint32>(purpose) << 28 | static_cast<Uint32>(problem)) {}

  QFLIP_HOST_DEVICE RandomBlock operator[](Uint64 position) const {
    std::array<Uint64, 4> words = {position, position >> 32, owner, label};
    for (Uint32 round = 0; round < philox_rounds; ++round) {
      philox_round(words, seed, round, [](Uint64 a, Uint32 b) { return Uint64{static_cast<Uint32>(a)} * b; });
    }
    return {static_cast<Uint32>(words[0]), static_cast<Uint32>(words[1]), static_cast<Uint32>(words[2]),
            static_cast<Uint32>(words[3])};
  }
};

// Teams make random blocks in multiples of this, and arrays that receive them are padded to suit.
inline constexpr int random_tile = 16;

}  // namespace qflip
