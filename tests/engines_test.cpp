// How a job's device and engine are chosen.
#include "host/experiments/learn/learning.hpp"
#include "host/experiments/sweep/sweep.hpp"
#include "host/experiments/sweep/sweep_work.hpp"
#include "host/model/mdp/environment.hpp"
#include "host/runs/job_size.hpp"
#include "host/runs/run_folder.hpp"
#include "tests/support/program.hpp"

namespace qflip::testing {
namespace {

TEST(Engines, AFastOneThatFailsItsSelfCheckGivesWayToTheGeneralOne) {
  FaultyDevice device;
  device.claims_gpu = true;
  device.spoiled_engine = "lanes";
  int checks = 0;
  device.spoil_record = [&](TrialRecord& record) { record.outcomes[0].flips += ++checks; };
  device.spoil_tallies = [](auto&&...) { ADD_FAILURE() << "the faulty engine ran"; };
  std::string warnings;
  Progress quiet({.notify = [&](Notice, const std::string& text) { warnings += text; }}, /*quiet=*/true);
  const SweepSettings settings{.sizes = {10, 12, 90}, .dimensions = {3, 9}};
  const SweepResult result = Sweep(settings, {device, 1, quiet, self_checks}).run();
  EXPECT_THAT(warnings, ::testing::HasSubstr("the lanes engine failed its self-check"));
  EXPECT_EQ(checks, 1);
  EXPECT_EQ(device.history.used, std::set<std::string>{"general"});
  EXPECT_EQ(result.cells[0].flip.mean, Sweep(settings, cpu_executor()).run().cells[0].flip.mean);
}

TEST(Engines, EachKindOfLearnerGetsItsOwnSelfCheck) {
  FaultyDevice device;
  device.claims_gpu = true;
  Progress silent;
  const Mdp mdp = load_environment({.name = "walk19"});
  for (const Algorithm algorithm : {Algorithm::mc, Algorithm::residual, Algorithm::mc}) {
    const LearnProblem problem(mdp, {.algorithm = algorithm, .agents = 2});
    const Learning learning(problem, {device, 1, silent, self_checks});
  }
  EXPECT_EQ(device.history.problems.size(), 2);
}

TEST(Engines, TrialsCountedWithTheOldTieWidthAreNotBuiltOn) {
  for (const double outlier : {3.0, 1e9}) {
    const std::vector<FlipJob> jobs = make_jobs({.model = {.basis = Basis::rademacher, .q_source = QSource::given},
                                                 .sizes = {4},
                                                 .dimensions = {2},
                                                 .given_q = {0.1, 0.7, 0.3, outlier}});
    SweepWork work(cpu_executor(), jobs, {{8, 1}}, 50, std::nullopt);
    carry_out(work, cpu_executor(), "sweep");
    EXPECT_FALSE(work.restore(work.save()));
    EXPECT_EQ(work.cells(0)[0].trials, 50);
    work.discard_outdated(0);
    EXPECT_EQ(work.cells(0)[0].trials, outlier == 3 ? 50 : 0);
    EXPECT_EQ(work.pending_cost() > 0, outlier != 3);
  }
}

TEST_F(Program, RecordsItsEnginesAndForcesOneByName) {
  const std::string sweep = "sweep --n 30,200 --d 9,20 --trials 50 --device cpu --no-plots --overwrite --out a";
  const auto engines = [&] { return Json::parse(read("a/run.json"))["engines"].dump(); };
  ASSERT_EQ(run(sweep), 0) << read("stderr");
  EXPECT_EQ(engines(), R"(["grid","lanes"])");
  ASSERT_EQ(run(sweep + " --engine GRID"), 0) << read("stderr");
  EXPECT_EQ(engines(), R"(["grid"])");
  ASSERT_EQ(run(sweep + " --engine lanes"), 0) << read("stderr");
  EXPECT_EQ(engines(), R"(["general","lanes"])");
  expect_refusal(sweep + " --engine warp-sample", "this device has lanes, grid");
}

TEST(Devices, AutoTakesTheCpuOnlyForAJobThatEndsSoonerThere) {
  const auto stays = [](Int64 trials, int threads) {
    return reason_for_cpu(sweep_size({.sizes = {400}, .ratios = {0.3}, .trials = trials}), threads).has_value();
  };
  EXPECT_TRUE(stays(1000, 1));
  EXPECT_TRUE(stays(20'000, 16));
  EXPECT_FALSE(stays(20'000, 1));
  EXPECT_FALSE(stays(1'000'000, 16));
  // One trial cannot use many threads, and a few long learners cannot fill a GPU.
  EXPECT_FALSE(reason_for_cpu(sweep_size({.sizes = {10'000}, .ratios = {0.5}, .trials = 1}), 64));
  EXPECT_TRUE(reason_for_cpu({.cost = 64e9, .longest_unit = 1e9, .gpu_slowdown = 200}, 16));
}

TEST_F(Program, AutoSaysWhyItTookTheCpu) {
  ASSERT_EQ(run("sweep --n 30 --d 9 --no-plots --out a"), 0);
  EXPECT_THAT(read("stderr"), ::testing::HasSubstr("because a job this small ends before a GPU would have opened"));
}

}  // namespace
}  // namespace qflip::testing
