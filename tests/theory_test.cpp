#include <gtest/gtest.h>

#include "host/experiments/sweep/finite_flip_rate.hpp"
#include "host/experiments/sweep/flip_limit.hpp"
#include "host/statistics.hpp"

namespace qflip {
namespace {

TEST(FlipLimit, HasItsKnownValues) {
  for (const auto& [ratio, rate] : {std::pair(.05, .46278),
                                    {.1, .44616},
                                    {.3, .39665},
                                    {.5, .34816},
                                    {.8, .24264},
                                    {.9, .18012},
                                    {.95, .13191},
                                    {1, 0}}) {
    EXPECT_NEAR(flip_limit({}, ratio).value(), rate, 6e-6);
  }
  for (const auto& [r, few, many] : {std::tuple(0., .2996, .0812),
                                     {.01, .3013, .0827},
                                     {.1, .3175, .0979},
                                     {.5, .3951, .2162},
                                     {.9, .4787, .4352}}) {
    EXPECT_NEAR(flip_limit_in_bin({}, .3, r, r + 1e-9).value(), few, 6e-5);
    EXPECT_NEAR(flip_limit_in_bin({}, .8, r, r + 1e-9).value(), many, 6e-5);
  }
}

TEST(FlipLimit, OneBinIsTheWhole) {
  for (const QSource source : {QSource::uniform, QSource::exponential}) {
    for (const double ratio : {1e-4, 0.3, 0.999}) {
      const FlipModel model{.q_source = source};
      EXPECT_NEAR(flip_limit_in_bin(model, ratio, 0, 1).value(), flip_limit(model, ratio).value(), 1e-7);
    }
  }
}

TEST(FiniteFlipRate, HasItsKnownValues) {
  for (const auto& [n, d, rate] : {std::tuple(10, 3, .40384),
                                   {10, 8, .22694},
                                   {20, 19, .10749},
                                   {50, 15, .39808},
                                   {100, 30, .39736},
                                   {100, 95, .12609},
                                   {400, 120, .39683},
                                   {400, 320, .24219},
                                   {600, 540, .17953}}) {
    EXPECT_NEAR(FiniteFlipRate(n, d).mean(), rate, 3e-5) << n << ", " << d;
  }
}

TEST(FiniteFlipRate, ApproachesTheLimitInEachBin) {
  EXPECT_NEAR(FiniteFlipRate(100'000, 80'000).mean(0.1, 0.2), flip_limit_in_bin({}, 0.8, 0.1, 0.2).value(), 1e-5);
}

Moments moments_of(const std::vector<Uint64>& values) {
  Moments moments;
  for (const Uint128 value : values) moments += {value, value * value};
  return moments;
}

TEST(Statistics, TheSpreadSurvivesAHugeMeanAndOverflow) {
  constexpr Uint64 huge = UINT64_MAX - 9;
  const Estimate estimate = estimate_mean(moments_of({huge + 1, huge + 2, huge + 4}), 3, 0.5);
  EXPECT_DOUBLE_EQ(estimate.sd.value(), 0.5 * std::sqrt(7.0 / 3));
  EXPECT_DOUBLE_EQ(estimate.se.value(), 0.5 * std::sqrt(7.0 / 9));
}

TEST(Statistics, OneTrialHasNoSpread) { EXPECT_FALSE(estimate_mean(moments_of({5}), 1, 1).se); }

TEST(Statistics, ARatioHasTheDeltaMethodsError) {
  // r = 1/2, and the residuals part − r·whole are −1, 0 and 1.
  const auto ratio = estimate_ratio(moments_of({1, 1, 4}), moments_of({3, 1, 2}), moments_of({4, 2, 6}), 3).value();
  EXPECT_DOUBLE_EQ(ratio.mean, 0.5);
  EXPECT_DOUBLE_EQ(ratio.se.value(), std::sqrt(1.0 / 3) / 4);
  EXPECT_FALSE(estimate_ratio({}, {}, {}, 3));
}

}  // namespace
}  // namespace qflip
