#include "tests/support/program.hpp"

namespace qflip::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

TEST_F(Program, ReportDrawsWhatARunWithPlotsWouldHave) {
  for (const std::string job :
       {"sweep --n 20,40,60 --ratio 0.2,0.5,0.7 --trials 5 --actions 4 --by-ratio 5", "solve --env walk5",
        "learn --env racetrack --algo sarsa --alpha 0.1,0.5 --lambda 0,0.5 --agents 2 --episodes 3 --points 2",
        "project --env two-state --features rbf:d=1,2,width=1,2 --trials 2",
        "project --env two-state --features random:d=2 --trials 2",
        "landscape --env two-state --features random:d=1 --starts 5", "reproduce fig5 --trials 10"}) {
    ASSERT_EQ(run(job + " --overwrite --out drawn"), 0) << read("stderr");
    ASSERT_EQ(run(job + " --overwrite --no-plots --out bare"), 0) << read("stderr");
    ASSERT_EQ(run("report bare"), 0) << read("stderr");
    int pictures = 0;
    for (const auto& file : std::filesystem::directory_iterator(folder / "drawn")) {
      if (file.path().extension() != ".svg") continue;
      const std::string name = "bare/" + file.path().stem().string();
      EXPECT_TRUE(read(name + ".svg") == read_file(file)) << name;
      EXPECT_THAT(read(name + ".png"), StartsWith("\x89PNG"));
      EXPECT_THAT(read(name + ".pdf"), StartsWith("%PDF"));
      ++pictures;
    }
    EXPECT_GT(pictures, 0) << job;
  }
}

TEST_F(Program, ReportReplacesNoFileOfTheUsersAndItsOwnGoWithTheRun) {
  ASSERT_EQ(run("solve --env walk5 --no-plots --out o"), 0);
  folder.write("o/values.pdf", "mine");
  ASSERT_EQ(run("report o"), 0) << read("stderr");
  EXPECT_THAT(read("stdout"), HasSubstr("values.pdf was not written by qflip"));
  EXPECT_THAT(read("o/values.svg"), HasSubstr("walk5"));
  ASSERT_EQ(run("sweep --n 9 --d 3 --no-plots --overwrite --out o"), 0);
  EXPECT_FALSE(exists("o/values.svg") || exists("o/values.gp"));
  EXPECT_EQ(read("o/values.pdf"), "mine");
}

TEST_F(Program, AnEditedScriptOutlivesItsRunAndItsPicturesDoNot) {
  ASSERT_EQ(run("sweep --n 9 --d 3 --trials 5 --out o"), 0);
  const std::string script = read("o/flips.gp") + "# mine\n";
  folder.write("o/flips.gp", script);
  ASSERT_EQ(run("sweep --resume --trials 7 --out o"), 0) << read("stderr");
  EXPECT_THAT(read("stderr"), HasSubstr("flips.gp has been edited"));
  EXPECT_THAT(read("o/flips.svg"), HasSubstr("7 trials"));
  ASSERT_EQ(run("solve --env walk5 --no-plots --overwrite --out o"), 0) << read("stderr");
  EXPECT_EQ(read("o/flips.gp"), script);
  EXPECT_FALSE(exists("o/flips.svg") || exists("o/error.gp"));
}

TEST_F(Program, ReportDrawsTheRunsOfEarlierReleasesAndNotTheirScripts) {
  std::filesystem::copy(QFLIP_STORED_RUNS, folder / "old", std::filesystem::copy_options::recursive);
  const std::string script = read("old/0.1-sweep/flips.gp") + "\nset output 'ran'\nplot x\n";
  folder.write("old/0.1-sweep/flips.gp", script);
  for (const auto& [name, picture, text] : {std::tuple("0.1-sweep", "flips", "50 trials"),
                                            {"0.2-sweep", "by_ratio", "N = 60, d = 9"},
                                            {"0.2-actions", "best_kept", "q.csv"},
                                            {"0.2-project", "damage", "learned Q on two-state"}}) {
    ASSERT_EQ(run(fmt::format("report old/{}", name)), 0) << read("stderr");
    EXPECT_THAT(read(fmt::format("old/{}/{}.svg", name, picture)), HasSubstr(text));
  }
  EXPECT_EQ(read("old/0.1-sweep/flips.gp"), script);
  EXPECT_FALSE(exists("old/0.1-sweep/ran"));

  expect_refusal("report old/0.2-learn", "unfinished");
  auto record = nlohmann::json::parse(read("old/0.2-learn/run.json"));
  record["complete"] = true;
  folder.write("old/0.2-learn/run.json", record.dump());
  ASSERT_EQ(run("report old/0.2-learn"), 0) << read("stderr");
  EXPECT_THAT(read("old/0.2-learn/rmse.svg"), AllOf(HasSubstr("α = 0.1"), HasSubstr("Steps")));
}

TEST_F(Program, ReportLeavesAnEditedScriptAloneAndDoesNotRunIt) {
  ASSERT_EQ(run("sweep --n 9 --d 3 --trials 5 --out o"), 0);
  std::string script = read("o/flips.gp");
  script.replace(script.find("Flips:"), 5, "Mine");
  script += fmt::format("set print '{}'\nprint 1\n", (folder / "ran").string());
  folder.write("o/flips.gp", script);
  folder.write("o/flips.png", "drawn by me");
  folder.write("o/error.png", "stale");
  std::filesystem::remove(folder / "o/flips.svg");
  ASSERT_EQ(run("report o"), 0) << read("stderr");
  EXPECT_THAT(read("stdout"), AllOf(HasSubstr("flips.gp has been edited"), Not(HasSubstr("error.gp"))));
  EXPECT_EQ(read("o/flips.gp") + read("o/flips.png"), script + "drawn by me");
  EXPECT_THAT(read("o/flips.svg"), HasSubstr("Flips:"));
  EXPECT_THAT(read("o/error.png"), StartsWith("\x89PNG"));
  EXPECT_FALSE(exists("ran"));

  // The user can run it, and it reads the table as that is now.
  std::string table = read("o/results.csv");
  folder.write("o/results.csv", table.replace(table.find("\n9,"), 2, "\n8"));
  const std::string before = read("o/flips.svg");
  ASSERT_EQ(std::system(fmt::format("cd '{}' && gnuplot flips.gp 2>/dev/null", (folder / "o").string()).c_str()), 0);
  EXPECT_THAT(read("o/flips.svg"), HasSubstr("Mine:"));
  EXPECT_LT(read("o/flips.svg").size(), before.size() - 100);
  EXPECT_TRUE(exists("ran"));
}

TEST_F(Program, AFilesNameStaysTextInAPlot) {
  const std::string name = R"(`touch ran`"; @x_1^{2} \101 $a$ 5%s #}.csv)";
  folder.write(name, "state,action,next_state,probability,cost\n0,0,1,1,1\n1,0,2,1,2\n");
  ASSERT_EQ(run(fmt::format("learn --env '{}' --gamma 0.5 --agents 2 --episodes 4 --out o", name)), 0)
      << read("stderr");
  const std::string picture = read("o/rmse.svg");
  EXPECT_THAT(picture, HasSubstr(name));
  ASSERT_EQ(run("report o"), 0) << read("stderr");
  EXPECT_TRUE(read("o/rmse.svg") == picture);
}

TEST_F(Program, ReportFollowsNoLinkOutOfTheFolder) {
  ASSERT_EQ(run("solve --env walk5 --out o"), 0);
  const auto link = [&](const std::string& name, const std::string& target) {
    std::filesystem::remove(folder / name);
    std::filesystem::create_symlink(target, folder / name);
  };
  folder.write("private.csv", read("o/states.csv"));
  link("o/values.png", "../private.csv");
  ASSERT_EQ(run("report o"), 0) << read("stderr");
  EXPECT_EQ(read("private.csv"), read("o/states.csv"));
  link("o/values.png", "../absent");
  ASSERT_EQ(run("solve --env walk5 --out o --overwrite"), 0);
  EXPECT_FALSE(exists("absent"));
  link("o/states.csv", "../private.csv");
  expect_refusal("report o", "is a link");
}

TEST_F(Program, ReportRefusesADamagedRunAndChangesNothing) {
  ASSERT_EQ(run("solve --env walk5 --out o"), 0);
  const std::string picture = read("o/values.png");
  const auto original = nlohmann::json::parse(read("o/run.json"));
  const auto refuses = [&](const char* entry, const nlohmann::json& value, const char* cause) {
    nlohmann::json record = original;
    record[entry] = value;
    folder.write("o/run.json", record.dump());
    expect_refusal("report o", cause);
  };
  refuses("command", 5, "is damaged");
  refuses("command", "doctor", "no table that has a plot");
  refuses("complete", "yes", "not the record");
  EXPECT_EQ(read("o/values.png"), picture);

  const std::string deep = std::string(200'000, '[') + std::string(200'000, ']');
  folder.write("o/run.json", R"({"deep":)" + deep + "," + original.dump().substr(1));
  EXPECT_EQ(run("report o"), 0) << read("stderr");
}

}  // namespace
}  // namespace qflip::testing
