// Files as pandas, R, NumPy, Excel and Windows editors save them.
#include "host/exact/policy.hpp"
#include "host/features/features.hpp"
#include "host/project/target.hpp"
#include "host/report/table.hpp"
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
constexpr std::array two_levels = {"0,0", "0,1", "1,0", "1,1"};
constexpr std::array named_by_r = {R"("3")", R"("5")", R"("6")", R"("9")"};

TEST(IndexColumn, IsDroppedWhereItsHeadingShowsIt) {
  for (const std::string& text :
       {labelled(",a,b", selected), labelled(",2,5", from_zero), labelled("INDEX,a,b", {"w", "x", "y", "z"}),
        labelled(",,a,b", two_levels), labelled("Unnamed: 0.1,Unnamed: 0,0,1", two_levels),
        labelled("level_0,index,a,b", two_levels), labelled("...1,a,b", selected),
        labelled(R"("","V1","V2")", named_by_r), labelled(R"("a","b")", named_by_r),
        labelled(R"("a","b")", named_by_r, ' '), labelled("a,b", {"1", "5", "6", "9"}, '\t')}) {
    EXPECT_THAT(parse_csv(text, "f").values, ElementsAre(0.5, 2, -3, 40, 1.25, 7, 8, 0.125)) << text;
  }
}

TEST(IndexColumn, IsRefusedWhereItCouldBeData) {
  for (const std::string& text :
       {labelled("position,a,b", from_zero), labelled("s,0,1", selected), labelled("", selected),
        labelled("", two_levels), labelled("", {"0", "1", "2", "0"}), labelled("row,col,a,b", two_levels),
        labelled(",col,a,b", two_levels), labelled("level_0,level_1,a,b", two_levels),
        labelled(R"("X","X1","X2")", selected), labelled(",X,a,b", {"1,1", "2,2", "3,3", "4,4"}),
        labelled("c,Unnamed: 0,a,b", {".1,0", ".2,1", ".3,2", ".4,3"}), std::string("0,0.5\n1,0.7\n")}) {
    EXPECT_THAT([&] { parse_csv(text, "f", {.rows = {2, 4}}); }, is_refused_with("could be an index")) << text;
  }
  EXPECT_THAT([] { parse_csv(labelled("name,a,b", {"w", "x", "y", "z"}), "f"); }, is_refused_with("head it 'index'"));
  EXPECT_THAT([] { parse_csv(labelled(",a,b", {"1", "1", "1", "1"}), "f"); }, is_refused_with("could be data"));
  EXPECT_THAT([] { parse_csv("A,A\n0,1\n0.5,2\n", "f"); }, is_refused_with("second header"));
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

TEST(RealFiles, ARowOfGapsCannotTurnAHeaderIntoData) {
  EXPECT_THAT([] { parse_csv("0,1\n,\n0.5,2.0\n", "f", {{2}, Gaps::allowed}); }, is_refused_with("could be data"));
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

TEST_F(Program, AUsersTextStaysText) {
  const std::string name = "=\"`touch ran`\"<b>";
  folder.write(name, "=1+1,\"`touch ran`<b>\"\n1,0.5\n0,2\n");
  for (const std::string& command :
       {fmt::format("project --q '{0}' --features '{0}' --sense cost", name), std::string("reproduce fig1")}) {
    ASSERT_EQ(run(fmt::format("{} --out '{}.d' --overwrite", command, name)), 0) << read("stderr");
    for (const auto& file : std::filesystem::directory_iterator(folder / (name + ".d"))) {
      if (file.path().filename() == "run.json" || file.path().extension() == ".bin") continue;
      const bool is_report = file.path().filename() == "report.html";
      EXPECT_THAT(read_file(file), ::testing::Not(HasSubstr(is_report ? "<b>" : "touch"))) << file;
    }
  }
  EXPECT_THAT(read(name + ".d/report.html"), HasSubstr("&#60;b&#62;"));
  std::string line;
  for (const char* text : {"=A1", "-2", "@\"x\""}) Cell(text).append_csv(line += ' ');
  EXPECT_EQ(line, R"( '=A1 -2 "'@""x""")");
}

}  // namespace
}  // namespace qflip::testing
