// Real ranks, started by Open MPI on this machine.
#include "tests/support/program.hpp"

namespace qflip::testing {
namespace {

class Mpi : public Program {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(program().replace_filename("libqflip_mpi.so"))) GTEST_SKIP() << "built without MPI";
  }

  static std::string ranks(int count) {
    return fmt::format("timeout --foreground 100 mpirun --allow-run-as-root --oversubscribe --mca btl self,vader -n {}",
                       count);
  }

  // One more rank, with arguments of its own.
  static std::string and_rank(const std::string& arguments) {
    return fmt::format(" : -n 1 '{}' {}", program().string(), arguments);
  }
};

TEST_F(Mpi, AnyNumberOfRanksGivesTheSameBytes) {
  for (const std::string job :
       {"sweep --n 10,50,200 --ratio .3,.8 --trials 1500 --target-se .001 --by-ratio 4",
        "learn --env racetrack --algo q --alpha .1,.5 --agents 150 --steps 20000 --points 2",
        "learn --env baird --algo td,tdc --eta 1,10 --features baird --features tabular --agents 150 --steps 500",
        "project --env racetrack --features rbf:d=20,width=1,2 --target learned --learners 4 --episodes 500"}) {
    ASSERT_EQ(run(job + " --device cpu --no-plots --overwrite --out alone"), 0);
    ASSERT_EQ(run(job + " --device cpu --no-plots --overwrite --threads 2 --out o", ranks(3)), 0) << read("stderr");
    EXPECT_EQ(read("o/results.csv"), read("alone/results.csv"));
    EXPECT_EQ(nlohmann::json::parse(read("o/run.json"))["ranks"].size(), 3);
  }
}

TEST_F(Mpi, ARunGoesOnWithAnotherNumberOfRanks) {
  const std::string job = "sweep --n 20,90 --d 9 --device cpu --no-plots --resume --trials ";
  ASSERT_EQ(run(job + "9000 --out alone"), 0);
  ASSERT_EQ(run(job + "4001 --out o", ranks(2)), 0) << read("stderr");
  ASSERT_EQ(run(job + "9000 --out o", ranks(4)), 0) << read("stderr");
  EXPECT_EQ(read("o/results.csv"), read("alone/results.csv"));
}

TEST_F(Mpi, ARankThatFailsEndsTheJobWithItsMessage) {
  const std::string job = "sweep --n 400 --d 99 --trials 4e9 --out o";
  EXPECT_EQ(run(job + and_rank(job + " --device cuda:99"), ranks(2)), 2);
  EXPECT_THAT(read("stderr"), ::testing::HasSubstr("qflip: rank 2: --device"));
  EXPECT_EQ(run(job + and_rank(job + " --seed 1"), ranks(1)), 2);
  EXPECT_THAT(read("stderr"), ::testing::HasSubstr("rank 1 has other settings"));
}

TEST_F(Mpi, RanksSplitTheCoresThatTheyShare) {
  ASSERT_EQ(run("sweep --n 9 --d 3 --no-plots --out o", ranks(2) + " --bind-to none"), 0) << read("stderr");
  EXPECT_EQ(nlohmann::json::parse(read("o/run.json"))["device"]["threads"], std::max(1, usable_cores() / 2));
}

TEST_F(Program, CommandsRunAloneInSlurmsShell) {
  for (const char* arguments : {"--version", "sweep --help", "solve --env walk5 --no-plots --out s"})
    EXPECT_EQ(run(arguments, "SLURM_STEP_NUM_TASKS=4"), 0) << read("stderr");
  // `script` gives the shell a terminal, as srun --pty does.
  folder.write("typed", fmt::format("'{}' sweep --n 9 --d 3 --no-plots --out o; exit $?", program().string()));
  EXPECT_EQ(run("", "SLURM_STEP_NUM_TASKS=4 SLURM_PTY_PORT=1 sh -c 'script -qec \"sh typed\" /dev/null </dev/null'"), 0)
      << read("stdout");
  EXPECT_TRUE(exists("o/results.csv"));
}

TEST_F(Program, ALauncherWithoutMpiIsRefused) {
  EXPECT_EQ(run("sweep --n 9 --d 3 --no-plots --out o", "QFLIP_MPI=off PMI_SIZE=2"), 0);
  std::filesystem::copy_file(program(), folder / "qflip");  // away from its modules
  EXPECT_EQ(run("", "PMI_SIZE=2 sh -c './qflip sweep --n 9 --d 3'"), 2);
  EXPECT_THAT(read("stderr"), ::testing::HasSubstr("MPI is not available"));
}

}  // namespace
}  // namespace qflip::testing
