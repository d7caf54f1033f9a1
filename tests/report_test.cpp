#include "host/report/drawing_only.hpp"
#include "host/report/gnuplot.hpp"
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
  folder.write("private.csv", read("o/states.csv"));
  edit("states.csv", "../private.csv");
  expect_refusal("report o", "outside its folder");

  folder.write("o/values.gp", script);
  std::filesystem::remove(folder / "o/values.png");
  std::filesystem::create_symlink("../private.csv", folder / "o/values.png");
  expect_refusal("report o", "through the link");
  EXPECT_EQ(read("private.csv"), read("o/states.csv"));

  std::filesystem::remove(folder / "o/values.png");
  std::filesystem::remove(folder / "o/values.gp");
  auto record = nlohmann::json::parse(read("o/run.json"));
  record["plots"][0]["commands"] = "system 'touch ran'";
  folder.write("o/run.json", record.dump());
  expect_refusal("report o", "may do more than draw");
  EXPECT_FALSE(exists("o/ran") || exists("o/values.gp"));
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
