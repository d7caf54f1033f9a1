#pragma once

#include "kernels/cpu/panels.hpp"
#include "kernels/parallel/basis_batch.hpp"

namespace qflip::cpu {

// The rows of G that are packed at a time, in vectors for each panel.
inline constexpr int gram_depth = 192;

// Whether G is rounded to 16 bits first. With few columns, the extra step of refinement would cost more than that
// saves.
constexpr bool rounds_gram([[maybe_unused]] int columns) {
#ifdef __SSE2__
  return columns >= 64;
#else
  return false;
#endif
}

// Writes the lower triangle of GᵀG, or of G̃ᵀG̃ with |G̃ − G| < 4e-4. `packed` holds gram_depth vectors for each panel.
void gram_matrix(const BasisBatch& basis, int problem, Floats* packed, Triangle gram);

}  // namespace qflip::cpu
