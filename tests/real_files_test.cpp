// Files as pandas, R, NumPy, Excel and Windows editors save them.
#include "host/experiments/project/target.hpp"
#include "host/model/exact/policy.hpp"
#include "host/model/features/features.hpp"
#include "host/runs/table.hpp"
#include "tests/support/mdps.hpp"
#include "tests/support/program.hpp"

namespace qflip::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// The rows 0.5,2 and -3,40 and 1.25,7 and 8,0.125 after their labels.
std::string labelled(const std::string& header, const std::array<const char*, 4>& labels, char separator = ',') {
  std::string text = fmt::format("{}\n{},0.5,2\n{},-3,40\n{},1.25,7\n{},8,0.125\n", header, labels[0], labels[1],
                                 labels[2], labels[3]);
  std::ranges::replace(text, ',', separator);
  return text;
}

constexpr std::array from_zero = {"0", "1", "2", "3"};
constexpr std::array selected = {"9", "2", "6", "5"};
constexpr std::array ascending = {"2", "5", "6", "9"};
constexpr std::array two_levels = {"0,0", "0,1", "1,0", "1,1"};
constexpr std::array named_by_r = {R"("3")", R"("5")", R"("6")", R"("9")"};

TEST(IndexColumn, IsDroppedWhereItsHeadingShowsIt) {
  for (const std::string& text :
       {labelled(",a,b", ascending), labelled(",2,5", from_zero), labelled("INDEX,a,b", {"w", "x", "y", "z"}),
        labelled(",,a,b", two_levels), labelled("Unnamed: 0.1,Unnamed: 0,0,1", two_levels),
        labelled("level_0,index,a,b", two_levels), labelled("...1,a,b", ascending),
        labelled(R"("","V1","V2")", named_by_r), labelled(R"("a","b")", named_by_r),
        labelled(R"("a","b")", named_by_r, ' '), labelled("a,b", {"1", "5", "6", "9"}, '\t')}) {
    EXPECT_THAT(parse_csv(text, "f").values, ElementsAre(0.5, 2, -3, 40, 1.25, 7, 8, 0.125)) << text;
  }
}

TEST(IndexColumn, IsRefusedWhereItCouldBeData) {
  for (const std::string& text :
       {labelled("position,a,b", from_zero), labelled("s,0,1", selected), labelled("", selected),
        labelled("", two_levels), labelled("", {"0", "1", "2", "0"}), labelled("row,col,a,b", two_levels),
        labelled("level_0,level_1,a,b", two_levels), labelled(R"("X","X1","X2")", selected),
        labelled(",X,a,b", {"1,1", "2,2", "3,3", "4,4"}),
        labelled("c,Unnamed: 0,a,b", {".1,0", ".2,1", ".3,2", ".4,3"}), std::string("0,0.5\n1,0.7\n")}) {
    EXPECT_THAT([&] { parse_csv(text, "f", {.rows = {2, 4}}); }, is_refused_with("could be an index")) << text;
  }
  EXPECT_THAT([] { parse_csv(labelled("name,a,b", {"w", "x", "y", "z"}), "f"); }, is_refused_with("head it 'index'"));
  EXPECT_THAT([] { parse_csv(labelled(",a,b", {"1", "1", "1", "1"}), "f"); }, is_refused_with("could be data"));
  EXPECT_THAT([] { parse_csv("A,A\n0,1\n0.5,2\n", "f"); }, is_refused_with("second header"));
}

TEST(IndexColumn, IsRefusedWhereItGivesAnotherOrder) {
  for (const std::string& text :
       {labelled(",a,b", selected), labelled(",a,b", {"0", "1", "0", "1"}), labelled(",col,a,b", two_levels),
        labelled(",index,a,b", {"0,2", "1,0", "2,3", "3,1"}), labelled(",,a,b", {"0,0", "1,0", "0,1", "1,1"}),
        labelled(",,a,b", {"x,l", "y,l", "x,r", "y,r"})}) {
    EXPECT_THAT([&] { parse_csv(text, "f"); }, is_refused_with("the index repeats or goes back")) << text;
  }
  EXPECT_THAT([] { parse_csv(labelled(",1,0", from_zero), "f", {.named = {"q"}}); },
              is_refused_with("put them in order"));
  EXPECT_EQ(parse_csv(labelled(",,a,b", {"y,r", "y,l", "x,r", "x,l"}), "f").rows, 4);
  EXPECT_EQ(parse_csv(",q\n2,0.5\n0,0.7\n1,0.9\n", "f", {.any_order = true}).rows, 3);
}

TEST(RealFiles, NumPysTablesKeepEveryColumn) {
  for (const char* text :
       {"0.0e+00,0.0e+00,1.0e+00\n1.0e+00,1.0e+00,1.0e+00\n2.0e+00,4.0e+00,1.0e+00\n3.0e+00,9.0e+00,1.0e+00\n",
        "0 0 1\n1 1 1\n2 4 1\n3 9 1\n"})
    EXPECT_THAT(parse_csv(text, "f", {{4}}).values, ElementsAre(0, 0, 1, 1, 1, 1, 2, 4, 1, 3, 9, 1)) << text;
  EXPECT_THAT(parse_csv("0,0\n0,1\n0,2\n1,0\n1,2\n", "f", {{5}}).values, ElementsAre(0, 0, 0, 1, 0, 2, 1, 0, 1, 2));
}

TEST(IndexColumn, IsNotSeenInData) {
  for (const std::string& text :
       {labelled("f1,f2,f3", from_zero), labelled("x,y,z", {"0.0", "1.0", "2.0", "3.0"}),
        labelled(",x,y,z", {"0,0", "1,1", "2,2", "3,3"}), labelled("Two words", {"1", "1", "1", "1"}, ' '),
        labelled("Two words", {"1", "0", "1", "0"}, ' '), labelled("level_0,level_1,a", {"1", "0", "0", "1"})}) {
    EXPECT_EQ(parse_csv(text, "f").columns, 3) << text;
  }
  EXPECT_EQ(parse_csv("1,0,0\n0,1,0\n0,0,1\n", "f").columns, 3);
}

TEST(RealFiles, Tracks) {
  const ScratchFolder scratch;
  for (const char* text : {"Reaction track, version 2\r\n\r\n#.F\r\nS..\r\n", "My track,,\n2,3,\n#,.,F\nS,.,.\n,,\n",
                           "\"2,3\"\n\"#.F\"\n\"S..\"\n", "2;3;\n#;.;f\ns;.;.\n", "# . F\nS . .\n",
                           "Small one\nDIM: 2 3\nX.G\nS..\n", "Small one\ndiscount 1,0\n---\n@ f\ns  \n"}) {
    scratch.write("t.csv", text);
    EXPECT_EQ(load_environment({.name = scratch / "t.csv"}).track->cells, parse_track("#.F\nS..", "t").cells) << text;
  }
  for (const char* text : {"#oO\nS.F\n", "#ab###\nS....F\n", "slip 0.2\nS.F\n", "errorProbability: .2\n---\ns f\n"})
    EXPECT_THAT([&] { parse_track(text, "t"); }, is_refused_with("t:1: unknown")) << text;
}

TEST(RealFiles, Mdps) {
  for (const char* text :
       {"\uFEFFLake;;;;\r\n\r\nState;Action;Next;Probability;Cost\r\n0;0;1;0,25;4\r\n0;0;2;0,75;-1,5\r\n",
        ",state,action,next,probability,cost,done\n7,0,0,1,0.25,4.0,False\n3,0,0,2,0.75,-1.5,False\n",
        "\"\",X,state,action,next.,probability,cost\n\"1\",1,0,0,1,0.25,4\n\"2\",2,0,0,2,0.75,-1.5",
        "state\taction\tnext\tprobability\tcost\n4\t0\t0\t1\t0.25\t4\n6\t0\t0\t2\t0.75\t-1.5\n",
        "# state action next probability cost\n0.0e+00 0 1 2.5e-01 4\n0 0 2 0.75 -1.5\n"}) {
    const Mdp mdp = parse_mdp(text, "m");
    EXPECT_THAT(mdp.probability, ElementsAre(0.25, 0.75)) << text;
    EXPECT_THAT(mdp.cost, ElementsAre(4, -1.5)) << text;
  }
  EXPECT_THAT([] { parse_mdp("0,0,1,1,4\n", "m"); }, is_refused_with("rewards or costs"));
}

TEST(RealFiles, Policies) {
  const Mdp mdp = built_in("two-state");
  for (const char* text : {"1\n0\n", "0\n1\n0\n", ",0\n0,1\n1,0\n", "\"x\"\n\"1\" 1\n\"2\" 0\n", "0;1,0\r\n1,0;0\r\n",
                           "X,STATE,ACTION\n1,1,0\n2,0,1\n", "# state,action\n0,1\n1,0\n"}) {
    std::vector<Choice> choices;
    policy_of_table(mdp, parse_csv(text, "p", {{2}, Gaps::allowed}))(0, choices);
    ASSERT_EQ(choices.size(), 1) << text;
    EXPECT_EQ(choices[0].pair, 1) << text;
  }
  EXPECT_THAT([&] { policy_of_table(mdp, parse_csv("s,action\n0,1\n1,0\n", "p")); }, is_refused_with("named state"));
}

TEST(RealFiles, FeaturesOfStatesUnderANumberedHeaderServeForControl) {
  const ScratchFolder scratch;
  scratch.write("f.csv", "0,1\n0.5,2.0\n-3.0,40.0\n");
  const FeatureTable table = make_features(built_in("two-state"), {Family::file, scratch / "f.csv"}, Domain::pairs, 0);
  EXPECT_EQ(std::tuple(table.rows, table.copies, table.values[0]), std::tuple(2, 2, 0.5));
}

TEST(RealFiles, QTablesAndWeights) {
  const ScratchFolder scratch;
  scratch.write("q.csv", "\"\";\"V1\";\"V2\"\r\n\"1\";0,5;2\r\n\"2\";-3;40\r\n");
  for (const char* text :
       {"1\n3\n", "0\n1\n3\n", ",0\n4,0.25\n7,0.75\n", "Run 2\r\n\"\"\r\nVisits\r\n\"0,5\"\r\n\"1,5\"\r\n"}) {
    scratch.write("w.csv", text);
    const QTable table = read_table(scratch / "q.csv", false, scratch / "w.csv").table;
    EXPECT_THAT(table.q, ElementsAre(0.5, 2, -3, 40));
    EXPECT_THAT(table.weights, ::testing::Pointwise(::testing::DoubleEq(), {0.25, 0.75})) << text;
  }
}

TEST(RealFiles, AVectorMayLieInOneRowUnderANumberedHeader) {
  const ScratchFolder scratch;
  scratch.write("w.csv", "0,1,2\n0.25,0.5,4.0\n");
  EXPECT_THAT(read_vector(scratch / "w.csv", 3), ElementsAre(0.25, 0.5, 4));
}

TEST_F(Program, TablesThatGoTogetherMustAgreeOnTheirRows) {
  const std::string job = "project --q q.csv --features f.csv --sense reward";
  folder.write("q.csv", ",left,right\n0,1.5,0.5\n1,0.25,2.5\n2,3.5,1.25\n");
  folder.write("f.csv", ",u,v\n1,0.25,2.5\n2,3.5,1.25\n0,1.5,0.5\n");
  expect_refusal(job, "f.csv:4: the index repeats or goes back");
  folder.write("q.csv", ",left,right\na,1.5,0.5\nb,0.25,2.5\nc,3.5,1.25\n");
  folder.write("f.csv", ",u,v\nb,0.25,2.5\nc,3.5,1.25\na,1.5,0.5\n");
  expect_refusal(job, "label their rows differently");
  folder.write("f.csv", ",u,v\na,1.5,0.5\n\nb,0.25,2.5\nc,3.5,1.25\n");
  ASSERT_EQ(run(job + " --no-plots --out o"), 0) << read("stderr");
  EXPECT_NEAR(result("o", "rel_sq_error_mean"), 0, 1e-20);
  EXPECT_THAT(read("stdout"),
              HasSubstr("Read q.csv: 3 rows of 2 actions ('left', 'right'), from line 2; dropped 1 index column."));
  EXPECT_THAT(read("o/run.json"),
              HasSubstr("3 rows of 2 features ('u', 'v'), from line 2; dropped 1 index column, 1 blank"));
}

TEST_F(Program, AQTableHoldsOnlyActions) {
  for (const char* text : {",state_x,state_v,action_left,action_right\n0,-0.5,0.25,-3.0,-4.0\n1,0.5,0.25,-4.0,-3.0\n",
                           "x,q_left,q_right\n0.5,1.5,2.5\n0.7,2.5,1.5\n", "0.0,1.5,2.5\n1.0,2.5,1.5\n2.0,0.5,1.5\n"}) {
    folder.write("q.csv", text);
    expect_refusal("project --q q.csv --features tabular --sense reward", "does not seem to be an action");
    expect_refusal("sweep --q q.csv --d 1 --sense reward", "does not seem to be an action");
  }
}

TEST_F(Program, TheFeaturesSettleANumberedHeaderOfQ) {
  // Each action is fitted by its mean, which is 2 or 1, so only the last state changes its action.
  folder.write("q.csv", "0,1\n2.5,0.5\n3.0,1.0\n0.5,1.5\n");
  for (const char* features : {"f\n1\n1\n1\n", "0\n1.0\n1.0\n1.0\n", "a,b\n1,0\n0,1\n1,0\n0,1\n1,0\n0,1\n"}) {
    folder.write("f.csv", features);
    ASSERT_EQ(run("project --q q.csv --features f.csv --sense reward --no-plots --overwrite --out o"), 0)
        << read("stderr");
    EXPECT_NEAR(result("o", "changed_mean"), 1.0 / 3, 1e-12) << features;
  }
  expect_refusal("project --q q.csv --features tabular --sense reward", "a header that numbers the columns");
}

TEST_F(Program, SolvesQIsReadByProjectAndSweep) {
  folder.write("m.csv",
               "state,action,next,probability,reward,done\n0,0,1,1,2,0\n0,1,1,1,4,1\n1,0,1,1,3,1\n1,1,1,1,3.5,1\n");
  folder.write("f.csv", "f\n1\n1\n");
  ASSERT_EQ(run("solve --env m.csv --gamma 1 --no-plots --out s"), 0);
  // Q is 5.5, 4 and 3, 3.5, whose means by action are 4.25 and 3.75.
  ASSERT_EQ(run("project --q s/q.csv --features f.csv --sense reward --no-plots --out p"), 0) << read("stderr");
  EXPECT_DOUBLE_EQ(result("p", "changed_mean"), 0.5);
  EXPECT_NEAR(result("p", "rel_sq_error_mean"), 3.25 / 67.5, 1e-12);
  folder.write("v.csv", "5.5\n4\n3\n3.5\n");
  ASSERT_EQ(run("sweep --q s/q.csv --d 2 --sense reward --no-plots --out a"), 0) << read("stderr");
  ASSERT_EQ(run("sweep --q v.csv --actions 2 --d 2 --sense reward --no-plots --out b"), 0) << read("stderr");
  EXPECT_EQ(read("a/results.csv"), read("b/results.csv"));
}

TEST_F(Program, SweepKeepsTheBestActionInTheSenseGiven) {
  // The best reward stands far above the rest, and the best cost barely below them.
  folder.write("q.csv", "a,b,c\n9,1.01,1\n1,9,1.01\n1.01,1,9\n");
  folder.write("negated.csv", "a,b,c,d\n-9,-1.01,-1,inf\n,-1,-9,-1.01\n-1.01,-1,nan,-9\n");
  const std::string job = "sweep --d 8 --no-plots --q ";
  expect_refusal(job + "q.csv", "--sense is required");
  ASSERT_EQ(run(job + "q.csv --sense reward --by-ratio 2 --out reward"), 0) << read("stderr");
  ASSERT_EQ(run(job + "q.csv --sense cost --by-ratio 2 --out cost"), 0);
  ASSERT_EQ(run(job + "negated.csv --sense cost --out negated"), 0) << read("stderr");
  EXPECT_GT(result("reward", "best_kept_mean"), 0.9);
  EXPECT_LT(result("cost", "best_kept_mean"), 0.6);
  EXPECT_EQ(result("reward", "best_kept_mean"), result("negated", "best_kept_mean"));
  EXPECT_EQ(read("reward/by_ratio.csv"), read("cost/by_ratio.csv"));
  expect_refusal(job + "negated.csv --sense reward", "found infinity");
  expect_refusal(job + "q.csv --sense cost --actions 9", "leave it out");
  expect_refusal(job + "q.csv --sense cost --by-ratio 2 --resume --out reward", "--sense is");
}

TEST_F(Program, AUsersTextStaysText) {
  const std::string name = "=\"`touch ran`\"<b>";
  folder.write(name, "=1+1,\"`touch ran`<b>\"\n1,0.5\n0,2\n");
  for (const std::string& command :
       {fmt::format("project --q '{0}' --features '{0}' --sense cost", name), std::string("reproduce fig1")}) {
    ASSERT_EQ(run(fmt::format("{} --out '{}.d' --overwrite", command, name)), 0) << read("stderr");
    for (const auto& file : std::filesystem::directory_iterator(folder / (name + ".d"))) {
      if (file.path().filename() == "run.json" || file.path().extension() == ".bin") continue;
      // A plot's title shows the name, so the script must hide its backticks from gnuplot, and the SVG its tag.
      const std::string kind = file.path().extension();
      const char* live = kind == ".gp" ? "`" : (kind == ".html" || kind == ".svg" ? "<b>" : "touch");
      EXPECT_THAT(read_file(file), ::testing::Not(HasSubstr(live))) << file;
    }
  }
  EXPECT_THAT(read(name + ".d/report.html"), HasSubstr("&#60;b&#62;"));
  std::ostringstream csv;
  write_csv(csv, {{{"text", std::vector<std::string>{"=A1", "-2", "@\"x\""}}}});
  EXPECT_EQ(csv.str(), "text\n'=A1\n-2\n\"'@\"\"x\"\"\"\n");
}

}  // namespace
}  // namespace qflip::testing
