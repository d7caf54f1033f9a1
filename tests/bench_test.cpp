// No test here depends on a time: the baselines are far beyond any real rate.
#include "host/checks/bench/comparison.hpp"
#include "host/input/text.hpp"
#include "tests/support/program.hpp"

namespace qflip::testing {
namespace {

using ::testing::HasSubstr;

TEST(Bench, ASlowdownMustLieBeyondBothRanges) {
  const Rates baseline{100, 90, 110};
  EXPECT_TRUE(is_slower({80, 70, 89}, baseline));
  EXPECT_FALSE(is_slower({80, 70, 91}, baseline));
  EXPECT_FALSE(is_slower({95, 94, 96}, {100, 99, 101}));
}

TEST(Bench, AWrongAnswerGetsNoRate) {
  auto faulty = std::make_unique<FaultyDevice>();
  faulty->spoil_tallies = [](const FlipJob& job, Int64, FlipTallies& tallies) {
    tallies.cells[0].flips.sum *= job.n == 400 ? 4 : 1;
  };
  std::vector<ChosenDevice> devices;
  devices.push_back(choose_device("cpu"));
  devices.push_back({std::move(faulty), "cuda:0"});
  const std::vector<Benchmark> benchmarks = {all_benchmarks(0)[1]};
  std::vector<BenchEntry> entries = list_entries(benchmarks, devices, 1, {});
  measure_entries(entries, cpu_executor(1), 0.01);
  EXPECT_TRUE(entries[0].rates);
  EXPECT_FALSE(entries[1].rates);
  EXPECT_THAT(entries[1].problem, HasSubstr("the flip rate is"));
}

TEST_F(Program, BenchComparesWithABaseline) {
  const std::string bench =
      "bench lstsq-small sample-paper fits tabular lstd --device cpu --seconds 0.01 --threads 1 --overwrite ";
  ASSERT_EQ(run(bench + "--out old"), 0) << read("stderr");
  EXPECT_EQ(run("report old"), 0) << read("stderr");
  EXPECT_THAT(read("old/bench.svg"), HasSubstr("lstd, steps/s"));
  const std::string table = read("old/results.csv");
  const auto with_rate = [&](const char* rate) {
    folder.write("old/results.csv",
                 fmt::format("workload,device,hardware,rate,rate_low,rate_high\nfits,cpu,\"{0}\",{1},{1},{1}\n",
                             split(table, '"')[1], rate));
  };
  with_rate("1e-9");
  EXPECT_EQ(run(bench + "--no-plots --baseline old --out new"), 0) << read("stderr");
  with_rate("1e20");
  EXPECT_EQ(run(bench + "--no-plots --baseline old --out new"), 1);
  EXPECT_THAT(read("stderr"), HasSubstr("fits on cpu: 100% slower"));
  expect_refusal("bench --device cpu --threads 3 --baseline old", "make a new baseline");
}

}  // namespace
}  // namespace qflip::testing
