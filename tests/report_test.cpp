#include "host/plots/drawing_only.hpp"
#include "host/plots/gnuplot.hpp"
#include "tests/support/program.hpp"

namespace qflip::testing {
namespace {

using ::testing::HasSubstr;

TEST_F(Program, ReportDrawsARunMadeWithoutPlots) {
  ASSERT_EQ(run("learn --env walk5 --agents 4 --no-plots --out o"), 0);
  folder.write("o/rmse.png", "mine");
  expect_refusal("report o", "rmse.png was not written by qflip");
  std::filesystem::remove(folder / "o/rmse.png");
  ASSERT_EQ(run("report o"), 0) << read("stderr");
  EXPECT_THAT(read("o/rmse.svg"), HasSubstr("4 learners"));
  ASSERT_EQ(run("sweep --n 9 --d 3 --no-plots --overwrite --out o"), 0);
  EXPECT_FALSE(exists("o/rmse.svg"));
}

TEST_F(Program, ReportRedrawsWhatEachCommandDrew) {
  for (const std::string job :
       {"sweep --n 20,40 --ratio 0.2,0.5 --trials 5 --actions 4 --by-ratio 5", "solve --env walk5",
        "learn --env racetrack --algo sarsa --alpha 0.1,0.5 --lambda 0,0.5 --agents 2 --episodes 3 --points 2",
        "project --env racetrack --features rbf:d=5,6,width=1,2 --trials 2",
        "project --env racetrack --features rbf:d=5,width=1 --trials 2",
        "landscape --env two-state --features random:d=2 --starts 5", "reproduce fig4 --trials 10"}) {
    ASSERT_EQ(run(job + " --overwrite --out o"), 0) << read("stderr");
    std::map<std::string, std::string> pictures;
    for (const auto& file : std::filesystem::directory_iterator(folder / "o")) {
      if (file.path().extension() == ".svg") pictures["o/" + file.path().filename().string()] = read_file(file);
    }
    EXPECT_FALSE(pictures.empty()) << job;
    for (const auto& [name, picture] : pictures) folder.write(name, "");
    ASSERT_EQ(run("report o"), 0) << read("stderr");
    for (const auto& [name, picture] : pictures) EXPECT_TRUE(read(name) == picture) << name;
  }
}

TEST_F(Program, ReportDrawsAnEditedScriptButRunsNothingElse) {
  ASSERT_EQ(run("solve --env walk5 --out o"), 0);
  const std::string script = read("o/values.gp");
  const auto edit = [&](const std::string& from, const std::string& to) {
    folder.write("o/values.gp", std::string(script).replace(script.find(from), from.size(), to));
  };
  edit("Optimal values", "My title");
  ASSERT_EQ(run("report o"), 0) << read("stderr");
  EXPECT_THAT(read("o/values.svg"), HasSubstr("My title"));

  edit("Optimal values", "`touch ran`");
  expect_refusal("report o", "may do more than draw, at 'set title");
  edit("set border 3", "!touch ran");
  expect_refusal("report o", "does not begin and end");
  edit("states.csv", "../o/states.csv");
  expect_refusal("report o", "may do more than draw, at 'plot");
  edit("set border 3\n", "set border 3\r\n");
  EXPECT_EQ(run("report o"), 0) << read("stderr");
  EXPECT_FALSE(exists("o/ran"));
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
  expect_refusal("report o", "missing or a link");
}

TEST_F(Program, ReportDoesNotTrustTheRecord) {
  ASSERT_EQ(run("solve --env walk5 --out o"), 0);
  std::filesystem::remove(folder / "o/values.gp");
  const std::string picture = read("o/values.png");
  const auto original = nlohmann::json::parse(read("o/run.json"));
  const auto refuses = [&](const char* entry, const nlohmann::json& value, const char* cause) {
    nlohmann::json record = original;
    record[nlohmann::json::json_pointer(entry)] = value;
    folder.write("o/run.json", record.dump());
    expect_refusal("report o", cause);
  };
  refuses("/plots/0/commands", "system 'touch ../ran'", "may do more than draw");
  refuses("/plots/0/commands", "", "no plot command");
  refuses("/plots/0/name", "", "not a plain name");
  refuses("/plots/0/width", 0, "a size of 0");
  refuses("/plots", 5, "without its name");
  refuses("/complete", "yes", "not the record");
  EXPECT_EQ(read("o/values.png"), picture);
  EXPECT_FALSE(exists("o/ran") || exists("o/values.gp"));

  const std::string deep = std::string(200'000, '[') + std::string(200'000, ']');
  folder.write("o/run.json", R"({"deep":)" + deep + "," + original.dump().substr(1));
  EXPECT_EQ(run("report o"), 0) << read("stderr");
}

TEST(DrawingOnly, LeavesOutEachWayToRunWriteOrSpellAName) {
  EXPECT_FALSE(
      find_more_than_drawing("set xrange [-1e-05:0.5]\n\nplot \"a.csv\" using 1:(column(2) <= 3), \\\n 1 - x"));
  for (const char* commands : {R"(system "x")",
                               R"(load "x")",
                               R"(set output "x")",
                               R"(set table "x")",
                               R"(set grid; shell)",
                               R"(set title system("x"))",
                               R"(set title system ("x"))",
                               R"(set title @x)",
                               R"(plot "<x")",
                               R"(plot '<x')",
                               R"(plot "\074x")",
                               R"(plot "~/x")",
                               R"(plot sprintf("%c", 60))",
                               R"(plot sprintf("%.2f" . "%c", 1, 60))",
                               R"(plot "." . "./x")",
                               R"(plot "a/x"[2:3])",
                               R"(plot "/x")",
                               R"(only(xrange) = xrange[2:9])",
                               R"(plot GPVAL_PWD)",
                               R"(plot for [f in "a /x"] f)",
                               R"(plot "a.csv" using (f = strcol(1), 1))",
                               R"(only(k) = system("x"))",
                               R"(plot "a" # ")",
                               "plot 1\n}\nshell",
                               "plot 1\rshell",
                               "plot sys\\\ntem(\"x\")",
                               "plot \"/a \\\nb\"",
                               "plot 1, \\"}) {
    EXPECT_TRUE(find_more_than_drawing(commands)) << commands;
  }
}

TEST(Gnuplot, AScriptGivesBackItsPlotUnlessCutShort) {
  const std::string script = gnuplot_script({"a", "plot x", 300, 200});
  const Plot plot = plot_in_script("a", script).value_or(Plot{});
  EXPECT_EQ(std::tie(plot.commands, plot.width, plot.height), std::tuple("plot x", 300, 200));
  for (std::size_t size = 0; size < script.size(); ++size) EXPECT_FALSE(plot_in_script("a", script.substr(0, size)));
}

}  // namespace
}  // namespace qflip::testing
