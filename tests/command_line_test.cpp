#include "tests/support/program.hpp"

namespace qflip::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST_F(Program, SweepWritesTablesPlotsAndItsRecord) {
  ASSERT_EQ(
      run("sweep --n 20,60 --ratio .3,.8 --trials 1e2 --by-ratio 5 --actions 2 --seed 18446744073709551615 --out o"),
      0);
  EXPECT_THAT(
      read("o/results.csv"),
      StartsWith("n,d,ratio,trials,method,flip_mean,flip_sd,flip_se,flip_limit,tied_mean,rel_sq_error_mean,"
                 "rel_sq_error_se,rel_rmse_mean,rank_deficient,best_kept_mean,best_kept_se\n20,6,0.3,100,lstsq,0."));
  EXPECT_THAT(read("o/by_ratio.csv"),
              StartsWith("n,d,bin_low,bin_high,pairs,flips,flip_rate,flip_se,flip_limit\n20,6,0,0.2,"));
  EXPECT_THAT(read("o/by_ratio.svg"), HasSubstr("N = 60, d = 48"));
  EXPECT_THAT(read("o/flips.png"), StartsWith("\x89PNG"));
  EXPECT_THAT(read("stderr"), ::testing::MatchesRegex("Running on [^\n]*, because [^\n]*\n"));
  const auto record = nlohmann::json::parse(read("o/run.json"));
  EXPECT_EQ(record["seed"], UINT64_MAX);
  EXPECT_EQ(record["format_version"], 1);
  EXPECT_EQ(record["files"].size(), 19);
}

TEST_F(Program, BadInputExitsWithTwoBeforeAnyWork) {
  folder.write("q.csv", "q\n1\n-2\n3\n");
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"--n 10 --d 11", "--d: 11 is more than N = 10"},
           {"--n 1 --d 1", "--n: expected a whole number from 2"},
           {"--n 10 --ratio nan", "--ratio: expected a number above 0"},
           {"--n 10 --ratio 0.01", "leaves no basis"},
           {"--n 10", "give one of --ratio"},
           {"--n 2:1e8:1 --d 1", "a list holds at most"},
           {"--n 10 --d 3 --trials 0", "--trials"},
           {"--n 10 --d 3 --seed -1", "--seed"},
           {"--n 10 --d 3 --method sample --basis uniform", "--method sample is exact only"},
           {"--n 10 --d 3 --basis cauchy", "gaussian, rademacher, uniform, sparse"},
           {"--n 10 --d 3 --density 0.5", "applies only with --basis sparse"},
           {"--n 10 --d 3 --actions 3", "does not divide"},
           {"--n 10 --d 3 --q q.csv", "holds 3 values"},
           {"--d 1 --q q.csv --by-ratio 5", "not negative"},
           {"--n 1e8 --d 30000", "GB of memory"},
           {"--n 1e6 --ratio 0.5", "--method sample"},
           {"--n 10 --d 3 --device cuda:99", "--device"},
           {"--n 10 --d 3 --out q.csv/below", "--out: cannot write"},
           {"--n 10 --d 3 --bogus", "--bogus"}}) {
    expect_refusal("sweep " + arguments, cause);
  }
  expect_refusal("reproduce fig9", "fig3, fig4");
  expect_refusal("reproduce --check --trials 20", "at least 200");
}

TEST_F(Program, OverwriteRemovesOnlyWhatQflipWrote) {
  ASSERT_EQ(run("sweep --n 10 --d 3 --by-ratio 2 --no-plots --out o"), 0);
  const std::string before = read("o/results.csv");
  folder.write("o/notes.txt", "mine");
  folder.write("o/flips.png", "mine");
  expect_refusal("sweep --n 10 --d 4 --out o", "already holds a run");
  expect_refusal("sweep --n 10 --d 44 --out o --overwrite", "--d");
  EXPECT_EQ(read("o/results.csv"), before);

  ASSERT_EQ(run("sweep --n 10 --d 4 --no-plots --out o --overwrite"), 0);
  EXPECT_NE(read("o/results.csv"), before);
  EXPECT_FALSE(exists("o/by_ratio.csv"));
  EXPECT_EQ(read("o/notes.txt") + read("o/flips.png"), "minemine");
}

TEST_F(Program, AUsersFileStopsATableButOnlyItsOwnPicture) {
  folder.write("o/results.csv", "mine");
  expect_refusal("sweep --n 10 --d 3 --out o", "results.csv was not written by qflip");
  std::filesystem::rename(folder / "o/results.csv", folder / "o/flips.pdf");
  folder.write("o/convergence.png", "mine");
  for (const char* how : {"", "--overwrite", "--resume --trials 2000"}) {
    ASSERT_EQ(run(fmt::format("sweep --n 10 --d 3 --out o --quiet {}", how)), 0) << read("stderr");
    EXPECT_EQ(read("stderr"), "qflip: flips.pdf was not written by qflip, and is left alone.\n");
    EXPECT_EQ(read("o/flips.pdf") + read("o/convergence.png"), "minemine");
    EXPECT_TRUE(exists("o/flips.png"));
  }
}

TEST_F(Program, AFileWithANewlineInItsNameIsReadAndChecked) {
  folder.write("a\nb.csv", "0.5\n1.5\n2.5\n3.5\n4.5\n");
  const std::string job = "learn --env walk5 --features 'a\nb.csv' --agents 2 --episodes 4 --no-plots --out o --resume";
  ASSERT_EQ(run(job), 0) << read("stderr");
  folder.write("a\nb.csv", "0.5\n1.5\n2.5\n3.5\n9.5\n");
  expect_refusal(job, "checksum");
}

TEST_F(Program, AnotherProgramsRecordIsLeftAlone) {
  folder.write("o/run.json", R"({"files": ["data.txt"]})");
  expect_refusal("sweep --n 10 --d 3 --out o --overwrite", "not the record of a qflip run");
}

TEST_F(Program, AnInterruptedOverwriteKeepsTheEarlierRun) {
  ASSERT_EQ(run("sweep --n 10 --d 3 --no-plots --out o"), 0);
  const std::string before = read("o/results.csv");
  EXPECT_EQ(run("sweep --n 400 --d 99 --trials 4e9 --out o --overwrite", "timeout --foreground --preserve-status 1"),
            143);
  EXPECT_EQ(read("o/results.csv"), before);
}

TEST_F(Program, AConfigFileOrARecordRepeatsARun) {
  ASSERT_EQ(run("sweep --n 10,20 --ratio 0.3 --seed 5 --intercept --no-plots --quiet --out a"), 0);
  EXPECT_EQ(read("stdout") + read("stderr"), "");
  folder.write("c.toml",
               "seed = 9\r\nno_plots = true\r\n[sweep]\r\nn = [10, 20]\r\nratio = \"0.3\"\r\nintercept = true\r\n");
  folder.write("c.json", R"({"n": [10, 20], "ratio": 0.3, "intercept": true, "no-plots": true})");
  folder.write("d.toml",
               "n = 5\nno-plots = true\n[sweep]  # only here\nn = [\n  10,  # small\n  2_0,\n]\nratio = 3e-1\n"
               "intercept = true\n[learn]\nagents = 4");
  folder.write(
      "d.json",
      R"({"sweep": {"n": "10:20:10", "ratio": 0.3}, "solve": {}, "n": 5, "intercept": true, "no_plots": true})");
  for (const std::string config : {"c.toml", "c.json", "d.toml", "d.json", "a/run.json", "b/run.json"}) {
    ASSERT_EQ(run("sweep --seed 5 --out b --overwrite --config " + config), 0) << read("stderr");
    EXPECT_EQ(read("b/results.csv"), read("a/results.csv"));
  }
  for (const auto& [text, cause] : {std::pair("trails = 5", "'trails'"),
                                    {"[swep]", "not a command"},
                                    {"n = 1:9:1", "not valid TOML"},
                                    {"seed = 18446744073709551615", "not valid TOML"},
                                    {"[sweep.n]\na = 1", "expected text"},
                                    {R"({"n": null})", "expected text"},
                                    {R"({"n": 5, "N": 6})", "twice"}}) {
    folder.write("c", text);
    expect_refusal("sweep --config c", cause);
  }
}

TEST_F(Program, WithoutGnuplotTheDataIsStillWritten) {
  ASSERT_EQ(run("sweep --n 10 --d 3 --out o", "PATH=/nowhere"), 0);
  EXPECT_THAT(read("stderr"), HasSubstr("apt-get install gnuplot-nox"));
  EXPECT_TRUE(exists("o/results.csv") && exists("o/flips.gp"));
}

TEST_F(Program, ReproducesFigures3And4) {
  ASSERT_EQ(run("reproduce fig3 fig4 --check --trials 200 --out o"), 0) << read("stdout") << read("stderr");
  EXPECT_THAT(read("o/results.csv"), StartsWith("claim,paper,measured,se,expected,verdict\n"));
  EXPECT_THAT(read("o/report.html"), HasSubstr("254 of 254 measurements"));
  for (const char* file : {"o/fig3a.png", "o/fig3b.svg", "o/fig3c.csv", "o/fig4.gp"}) EXPECT_TRUE(exists(file)) << file;
  EXPECT_EQ(run("report o"), 0) << read("stderr");
}

TEST_F(Program, SolveWritesAPolicyThatLearnReads) {
  ASSERT_EQ(run("solve --env racetrack --out s"), 0);
  EXPECT_THAT(read("s/results.csv"), StartsWith("states,pairs,start_value,dead_ends\n556,5004,4.985580"));
  EXPECT_THAT(read("s/states.csv"), StartsWith("state,row,col,v_row,v_col,value,action\n"));
  EXPECT_TRUE(exists("s/q.csv") && exists("s/track.png"));
  ASSERT_EQ(run("learn --env racetrack --policy s/states.csv --features poly:degree=2 --alpha .1,.01 --lambda 0,.9 "
                "--agents 8 --out l"),
            0);
  EXPECT_THAT(read("stdout"), HasSubstr("value 4.98558 from the start"));

  EXPECT_THAT(read("l/results.csv"),
              StartsWith("algo,alpha,lambda,at,agents,diverged,rmse_mean,rmse_se,rmse_best,rmse_fixed_point,"));
  EXPECT_THAT(read("l/weights.csv"), StartsWith("alpha,lambda,feature,weight_mean,weight_se,setting\n0.1,0,0,"));
  for (const char* file : {"l/rmse.png", "l/distance.png", "l/sensitivity.png", "l/track.png"})
    EXPECT_TRUE(exists(file)) << file;
}

TEST_F(Program, ATerminalStatesRowIsIgnored) {
  ASSERT_EQ(run("solve --env boyan --no-plots --out s"), 0);
  folder.write("f.csv", fmt::format("f\nnan\n{}", fmt::join(std::vector(12, 1), "\n")));
  EXPECT_EQ(run("learn --env boyan --policy s/states.csv --features f.csv --agents 2 --no-plots --out l"), 0)
      << read("stderr");
  expect_refusal("learn --env boyan --features s/states.csv", "could be an id");
}

TEST_F(Program, PlotsAreDrawnWhenEveryLearnerDiverges) {
  for (const std::string algorithm : {"td", "q"}) {
    EXPECT_EQ(run("learn --env racetrack --alpha 100,200 --agents 2 --overwrite --out o --algo " + algorithm), 0)
        << read("stderr");
    EXPECT_THAT(read("o/rmse.svg"), HasSubstr("2 diverged"));
  }
}

TEST_F(Program, APlotOwnsUpToLearnersThatWereLeftOutForAWhile) {
  EXPECT_EQ(run("learn --env boyan --algo lstd --features poly:degree=0 --steps 100 --log-points --agents 2 --out o"),
            0)
      << read("stderr");
  EXPECT_THAT(read("o/rmse.svg"),
              ::testing::AllOf(HasSubstr("leave the means"), ::testing::Not(HasSubstr("diverged)"))));
}

TEST_F(Program, GreedyPoliciesCanBeLeftOut) {
  ASSERT_EQ(run("learn --env two-state --algo q --agents 2 --points 1 --greedy-agents 0 --out o"), 0) << read("stderr");
  EXPECT_THAT(read("o/results.csv"), HasSubstr(",,,0,"));
}

TEST_F(Program, ProjectTakesAUsersTable) {
  folder.write("q.csv", "stay,jump\n-2,-3\n-2,-3\n");
  folder.write("g.csv", "1\n0\n1\n0\n");
  ASSERT_EQ(run("project --q q.csv --features g.csv --sense reward --out o"), 0) << read("stderr");
  EXPECT_THAT(read("o/results.csv"), ::testing::ContainsRegex("\n1,1,1,0.69230769[0-9]*,,0.83205[0-9]*,,1,,0,,1,,1,,"));
  EXPECT_THAT(read("o/worst_states.csv"),
              StartsWith("state,weight,best_action,fitted_action,changed,regret,flip\n0,0.5,0,1,1,1,1\n"));
  for (const auto& [weights, cause] : {std::pair("w\n1\n-1\n", "not negative"),
                                       {"w\n0\n0\n", "not all zero"},
                                       {"w\n1\n1\n1\n", "expected 2 weights"}}) {
    folder.write("w.csv", weights);
    expect_refusal("project --q q.csv --features g.csv --sense cost --weights w.csv", cause);
  }
  expect_refusal("project --q q.csv --features g.csv", "--sense is required");
  expect_refusal("project --env racetrack --features g.csv", "expected 5004 rows");
}

TEST_F(Program, ProjectAndLandscapeDrawTheirPlots) {
  ASSERT_EQ(run("project --env racetrack --features rbf:d=5,9,width=1:2:1 --trials 4 --out p"), 0) << read("stderr");
  ASSERT_EQ(run("landscape --env two-state --features random:d=2 --starts 20 --out l"), 0) << read("stderr");
  EXPECT_THAT(read("l/results.csv"), StartsWith("e2,share,policy_value,w0,w1\n"));
  EXPECT_TRUE(exists("p/heat_changed_mean.png") && exists("l/surface.png"));
}

TEST_F(Program, ReproducesTheRest) {
  ASSERT_EQ(run("reproduce fig1 fig2 fig5 racetrack td --check --trials 200 --out o"), 0)
      << read("stdout") << read("stderr");
  for (const char* file : {"o/fig1.png", "o/fig5b.svg", "o/racetrack_widths.png", "o/td_rate.csv"})
    EXPECT_TRUE(exists(file)) << file;
  EXPECT_EQ(run("report o"), 0) << read("stderr");
}

TEST_F(Program, LearnRefusesOptionsThatDoNotGoTogether) {
  folder.write("m.csv", "state,action,next,probability,reward\n0,0,0,1,1\n");
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"--env nowhere", "racetrack, two-state"},
           {"--env m.csv", "--gamma is required"},
           {"--env m.csv --gamma 1", "unbounded"},
           {"--env m.csv --gamma .9 --algo mc", "episodes that end"},
           {"--env walk5 --sampling iid --lambda .5", "needs --lambda 0"},
           {"--env walk5 --algo lstd --alpha .1", "no step size"},
           {"--env walk5 --slip .1", "only to tracks"},
           {"--env walk5 --episodes 5 --steps 5", "give one of"},
           {"--env walk5 --algo lstd --hidden 4", "--hidden applies only"}}) {
    expect_refusal("learn " + arguments, cause);
  }
}

TEST_F(Program, EveryHelpHasAnExample) {
  for (const std::string command :
       {"sweep", "solve", "learn", "project", "landscape", "reproduce", "report", "bench", "doctor"}) {
    EXPECT_EQ(run(command + " --help"), 0);
    EXPECT_THAT(read("stdout"), HasSubstr("Example:\n  qflip " + command));
  }
}

}  // namespace
}  // namespace qflip::testing
