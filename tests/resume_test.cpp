#include <csignal>
#include <thread>

#include "host/experiments/learn/outputs.hpp"
#include "host/experiments/project/outputs.hpp"
#include "host/experiments/sweep/outputs.hpp"
#include "host/interruption.hpp"
#include "tests/support/mdps.hpp"
#include "tests/support/program.hpp"

namespace qflip::testing {
namespace {

using ::testing::HasSubstr;

std::string csv_of(const Table& table) {
  std::ostringstream out;
  write_csv(out, collect(table));
  return out.str();
}

// Interrupts ever later, on a changing number of threads, and carries on from the saved tallies.
void expect_same_when_interrupted(const std::function<std::string(const Executor&)>& experiment) {
  const std::string whole = experiment(cpu_executor(1));
  Checkpoint checkpoint{.store = [](const Bytes&) {}};
  for (int attempt = 0;; ++attempt) {
    Executor executor = cpu_executor(1 + attempt % 3);
    executor.checkpoint = &checkpoint;
    checkpoint.cut_short = false;
    std::stop_source source;
    const StopScope stop(source.get_token());
    if (attempt == 0) source.request_stop();
    std::jthread alarm([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(attempt * attempt));
      source.request_stop();
    });
    const std::string so_far = experiment(executor);
    alarm.join();
    if (checkpoint.cut_short) continue;
    EXPECT_GT(attempt, 0);
    EXPECT_EQ(so_far, whole);
    return;
  }
}

TEST(Resume, ASweepEndsWithTheSameBytes) {
  for (const std::optional<double> target : {std::optional<double>(), {0.002}}) {
    expect_same_when_interrupted([&](const Executor& executor) {
      const SweepResult result = Sweep({.model = {.ratio_bins = 3},
                                        .sizes = {12, 70},
                                        .ratios = {0.3, 0.9},
                                        .trials = 2000,
                                        .target_se = target},
                                       executor)
                                     .run();
      return csv_of(cell_table(result)) + csv_of(bin_table(result));
    });
  }
}

TEST(Resume, LearnersEndWithTheSameBytes) {
  const Mdp track = built_in("racetrack");
  const LearnProblem problem(
      track, {.algorithm = Algorithm::q, .alphas = {0.5, 0.1}, .agents = 131, .steps = 3000, .points = 2});
  expect_same_when_interrupted([&](const Executor& executor) {
    const auto results = Learning(problem, executor).run();
    return csv_of(curve_table(problem, results)) + csv_of(weight_table(problem, results));
  });
}

TEST(Resume, FitsEndWithTheSameBytes) {
  const Mdp track = built_in("racetrack");
  const std::vector tables = {exact_table(track, Weighting::uniform), exact_table(track, Weighting::visits)};
  expect_same_when_interrupted([&](const Executor& executor) {
    return csv_of(damage_table(
        track, project(track, tables, parse_feature_specs("rbf:d=5,20,width=2"), {.trials = 200}, executor)));
  });
}

// A GPU's waves span several settings and blocks, and differ from the CPU's only in rounding.
TEST(Resume, LargeWavesCoverEachLearnerOnce) {
  const Mdp walk = built_in("walk5");
  const LearnProblem problem(walk, {.alphas = {0.1, 0.2, 0.3}, .agents = 1001, .episodes = 5, .points = 1});
  const auto expected = Learning(problem, cpu_executor()).run();
  FaultyDevice device;
  device.claims_gpu = true;
  for (const WavePlan plan : {WavePlan{3, 1001}, {3, 100}, {2, 7}, {1, 1}}) {
    device.forced_waves = plan;
    const auto results = Learning(problem, {device, 1, cpu_executor().progress, self_checks}).run();
    for (int setting = 0; setting < 3; ++setting) {
      EXPECT_EQ(results[setting].agents, 1001);
      EXPECT_NEAR(results[setting].points[0].rmse.mean, expected[setting].points[0].rmse.mean, 1e-13);
    }
  }
}

TEST(TargetSe, EachCellStopsSoonAfterItsOwnTarget) {
  SweepSettings settings{
      .model = {.method = Method::sample}, .sizes = {30}, .ratios = {0.3, 0.95}, .trials = 1'000'000};
  settings.target_se = 0.001;
  const SweepResult result = Sweep(settings, cpu_executor()).run();
  for (const SweepCell& cell : result.cells) {
    EXPECT_THAT(*cell.flip.se, ::testing::AllOf(::testing::Lt(0.001), ::testing::Gt(0.0009)));
    const SweepSettings alone{.model = settings.model, .sizes = {30}, .dimensions = {cell.d}, .trials = cell.trials};
    EXPECT_EQ(cell.flip.mean, Sweep(alone, cpu_executor()).run().cells[0].flip.mean);
  }
  EXPECT_NE(result.cells[0].trials, result.cells[1].trials);
}

TEST_F(Program, MoreTrialsExtendAFinishedRun) {
  for (const std::string job :
       {"sweep --n 20,60 --ratio .3,.8 --by-ratio 3", "sweep --n 20 --d 3,19 --target-se .004",
        "project --env racetrack --features rbf:d=9,width=1,2 --target learned --learners 2 --episodes 50"}) {
    ASSERT_EQ(run(job + " --trials 700 --overwrite --no-plots --out whole"), 0) << read("stderr");
    std::filesystem::remove_all(folder / "o");
    ASSERT_EQ(run(job + " --trials 130 --resume --no-plots --out o"), 0) << read("stderr");
    EXPECT_THAT(read("stderr"), HasSubstr("starts afresh"));
    ASSERT_EQ(run(job + " --trials 3e2 --seed 0 --threads 3 --resume --no-plots --out o"), 0) << read("stderr");
    ASSERT_EQ(run(job.substr(0, job.find(' ')) + " --trials 700 --resume --out o"), 0) << read("stderr");
    EXPECT_EQ(read("o/results.csv"), read("whole/results.csv"));
  }
}

TEST_F(Program, ResumeRefusesWhatWouldMixRuns) {
  folder.write("q.csv", "q\n1\n2\n4\n");
  const std::string job = "sweep --q q.csv --d 1 --no-plots --out o";
  ASSERT_EQ(run(job), 0);
  const auto files = [&] { return read("o/results.csv") + read("o/run.json") + read("o/checkpoint.bin"); };
  const auto expect_untouched = [&](const std::string& arguments, const std::string& cause,
                                    const std::string& prefix = "") {
    const std::string before = files();
    EXPECT_EQ(run(arguments + " --resume", prefix), 2);
    EXPECT_THAT(read("stderr"), HasSubstr(cause));
    EXPECT_EQ(files(), before);
  };
  expect_untouched(job + " --seed 1", "--seed is '1', but was '0'");
  expect_untouched(job + " --intercept", "--intercept is given, but was not given");
  expect_untouched(job + " --trials 999", "has reached 1000 trials");
  expect_untouched(job + " --overwrite", "give one of");
  expect_untouched(job, "another qflip", "flock o/.qflip-lock");
  expect_untouched("learn --env walk5 --out o", "a run of 'sweep'");
  folder.write("q.csv", "q\n1\n2\n5\n");
  expect_untouched(job, "q.csv does not match the checksum");
  const std::string saved = read("o/checkpoint.bin");
  for (const auto& [place, cause] :
       {std::pair(0UL, "no header"), {16, "format version"}, {saved.size() - 1, "checksum does not"}}) {
    folder.write("o/checkpoint.bin", std::string(saved).replace(place, 1, "?"));
    expect_untouched(job, cause);
  }
}

TEST_F(Program, AnEditedFeatureFileIsNoticed) {
  folder.write("q.csv", "stay,jump\n2,3\n2,5\n");
  folder.write("g.csv", "g\n1\n0\n1\n0\n");
  ASSERT_EQ(run("project --q q.csv --features g.csv --sense cost --no-plots --out o"), 0);
  folder.write("g.csv", "g\n0\n1\n1\n0\n");
  expect_refusal("project --resume --out o", "g.csv does not match");
}

TEST_F(Program, AFinishedRunSurvivesAResumeAndAFailedOverwrite) {
  ASSERT_EQ(run("sweep --n 9 --d 3 --no-plots --out o"), 0);
  const std::string record = read("o/run.json");
  EXPECT_EQ(run("sweep --n 9 --d 3 --resume --threads 5 --out o"), 0);
  EXPECT_EQ(run("solve --env racetrack --overwrite --out o", "prlimit --fsize=30000"), 3);
  EXPECT_EQ(read("o/run.json"), record);
  EXPECT_THAT(read("o/results.csv"), ::testing::StartsWith("n,d,"));
}

TEST_F(Program, AnInterruptedRunLeavesPartialResultsThatAreRight) {
  const std::string job = "sweep --n 30 --d 9 --threads 1 --no-plots ";
  EXPECT_EQ(run(job + "--trials 4e9 --out o", until_saved("o", "TERM")), 143);
  const std::string partial = read("o/results.csv");
  EXPECT_EQ(nlohmann::json::parse(read("o/run.json"))["partial"], true);
  expect_refusal("report o", "unfinished");
  const std::vector<std::string_view> row = split(split(partial, '\n')[1], ',');
  ASSERT_EQ(run(fmt::format("{}--trials {} --out whole", job, row[3])), 0);
  const std::string whole = read("whole/results.csv");
  EXPECT_EQ(partial, fmt::format("{},partial\n{},1\n", split(whole, '\n')[0], split(whole, '\n')[1]));
}

TEST_F(Program, ACheckpointSurvivesAKillAndAFullDisk) {
  const std::string job = "sweep --n 400 --d 120 --no-plots --trials ";
  ASSERT_EQ(run(job + "4e9 --threads 1 --out o", until_saved("o", "KILL")), 137);
  EXPECT_FALSE(exists("o/results.csv"));
  const std::string saved = read("o/checkpoint.bin");
  EXPECT_EQ(run("sweep --resume --threads 1 --out o", "prlimit --fsize=400"), 3);  // as a full disk
  EXPECT_THAT(read("stderr"), HasSubstr("cannot write"));
  EXPECT_EQ(read("o/checkpoint.bin"), saved);
  EXPECT_NO_THROW(Checkpoint::read(folder / "o/checkpoint.bin"));
}

TEST_F(Program, ADryRunWritesNothing) {
  for (const auto& [job, line] : {std::pair("sweep --n 100,200 --ratio 0.1,0.5", "Cells: 4"),
                                  {"learn --env walk5 --alpha 0.1,0.25", "0.25"},
                                  {"project --env racetrack --features rbf:d=5,width=1,2", "d=5,width=2"}}) {
    ASSERT_EQ(run(std::string(job) + " --dry-run"), 0) << read("stderr");
    EXPECT_THAT(read("stdout"), ::testing::AllOf(HasSubstr(line), HasSubstr(" MB "), HasSubstr("time    about")));
    EXPECT_FALSE(exists("runs"));
  }
}

}  // namespace
}  // namespace qflip::testing
