// Ways of writing one small problem that must all give its answer.
#include "tests/support/program.hpp"

namespace qflip::testing {
namespace {

class MdpFiles : public Program {
 protected:
  void write_mdp(const std::string& rows) {
    folder.write("m.csv", "state,action,next,probability,reward,terminated\n" + rows);
  }

  double measure(const std::string& command, const char* column) {
    EXPECT_EQ(run(command + " --no-plots --overwrite --out o"), 0) << read("stderr");
    return result("o", column);
  }
};

TEST_F(MdpFiles, APolicyIsEvaluatedWithAFileOfFeatures) {
  write_mdp("0,0,1,1,1,0\n0,1,1,1,2,0\n");
  folder.write("f.csv", "f1\n1.0\n1.0\n");
  EXPECT_LT(measure("learn --env m.csv --gamma 1 --features f.csv --agents 2", "rmse_best"), 1e-12);
}

TEST_F(MdpFiles, AnEndWrittenAsAFreeLoopHasNoWeight) {
  for (const char* ending : {"0,0,1,1,1,0\n0,1,1,1,2,0\n", "0,0,1,1,1,0\n0,1,1,1,2,0\n1,0,1,1,0,0\n1,1,1,1,0,0\n",
                             "0,0,1,1,1,1\n0,1,1,1,2,1\n1,0,1,1,0,1\n1,1,1,1,0,1\n"}) {
    write_mdp(ending);
    EXPECT_EQ(measure("solve --env m.csv --gamma .9 --start uniform", "start_value"), 2) << ending;
    EXPECT_LT(measure("project --env m.csv --gamma .9 --features aggregate:d=1", "rel_sq_error_mean"), 1e-12) << ending;
  }
  // An episode goes on into state 1, so that is live although its last step pays nothing.
  write_mdp("0,0,1,1,2,0\n1,0,1,1,0,1\n");
  EXPECT_EQ(measure("solve --env m.csv --gamma .9 --start uniform", "start_value"), 1);
}

TEST_F(MdpFiles, TheDefaultStepSuitsAStateThatIsLeftForGood) {
  write_mdp("0,0,0,0.9,1,0\n0,0,1,0.1,1,0\n1,0,1,1,1,0\n0,1,1,1,0,0\n");
  folder.write("f.csv", "f1\n1.0\n0.1\n");
  for (const std::string rule : {"td", "sarsa"})
    EXPECT_EQ(measure("learn --env m.csv --gamma .5 --features f.csv --agents 2 --algo " + rule, "alpha"), 0.3);
}

// 0.1 + 0.2 is not 0.3 in binary.
TEST_F(MdpFiles, OptimalActionsAreWrittenWithOneValue) {
  write_mdp("0,0,1,1,0.1,0\n0,1,2,1,0.3,0\n1,0,2,1,0.2,0\n");
  ASSERT_EQ(run("solve --env m.csv --gamma 1 --no-plots --out o"), 0);
  const std::string table = read("o/q.csv");
  const auto rows = split(table, '\n');
  EXPECT_EQ(split(rows[1], ',')[2], split(rows[2], ',')[2]);
}

TEST_F(MdpFiles, AnEmptyRowOfATableIsNeverDroppedWhereItCouldBeAState) {
  folder.write("within.csv", "left,right\n1.0,2.0\n,\n2.0,1.0\n4.0,1.0\n");
  expect_refusal("project --q within.csv --sense reward --features aggregate:d=2",
                 "within.csv:3: this row of empty cells");
  folder.write("after.csv", "left,right\n1.0,2.0\n2.0,1.0\n,\n,\n");
  folder.write("f.csv", "f1\n1.0\n5.0\n1.0\n7.0\n");
  expect_refusal("project --q after.csv --sense reward --features f.csv", "could be blank");
  EXPECT_EQ(measure("project --q after.csv --sense reward --features tabular", "changed_mean"), 0);
}

}  // namespace
}  // namespace qflip::testing
