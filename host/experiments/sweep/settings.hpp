// What a sweep is asked for, and the jobs that this makes.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "host/input/text.hpp"
#include "kernels/flips/job.hpp"

namespace qflip {

// In the order of the enumerators.
inline constexpr std::array<std::string_view, 2> method_names = {"lstsq", "sample"};
inline constexpr std::array<std::string_view, 4> basis_names = {"gaussian", "rademacher", "uniform", "sparse"};
inline constexpr std::array<std::string_view, 3> q_source_names = {"uniform", "normal", "exponential"};

namespace sweep_limits {
inline constexpr Range n{2, 1e8, true};
inline constexpr Range d{1, 1e8, true};
inline constexpr Range ratio{0, 1, false, true};
inline constexpr Range trials{1, 4e9, true};
inline constexpr Range target_se{0, 1, false, true};
inline constexpr Range density{1e-6, 1};
inline constexpr Range bins{1, 10'000, true};
inline constexpr Range actions{2, 1e8, true};
inline constexpr int solved_d = 40'000;  // keeps d² within the 32-bit indices of cuSOLVER
inline constexpr Int64 cells = 100'000;
inline constexpr Int64 histogram_rows = 1'000'000;
}  // namespace sweep_limits

struct SweepSettings {
  FlipModel model;
  std::vector<int> sizes;
  std::vector<double> ratios;  // give these or `dimensions`
  std::vector<int> dimensions;
  Int64 trials = 1000;
  std::optional<double> target_se;  // of the flip rate; `trials` is then the cap
  std::vector<double> given_q;      // for QSource::given
};

// A job for each N, in ascending order and without repeated cells. Throws an InputError if the settings are bad.
std::vector<FlipJob> make_jobs(const SweepSettings& settings);

}  // namespace qflip
