// Inputs and earlier runs survive whatever happens to a run.
#include <sys/syscall.h>
#include <unistd.h>

#include "host/runs/run_folder.hpp"
#include "tests/support/program.hpp"

namespace {
bool file_system_has_locks = true;
}  // namespace

// Stands in for the C library's, throughout the tests.
extern "C" int flock(int file, int operation) noexcept {
  errno = ENOSYS;
  return file_system_has_locks ? static_cast<int>(syscall(SYS_flock, file, operation)) : -1;
}

namespace qflip::testing {
namespace {

using ::testing::HasSubstr;

TEST(RunFolder, HasOneWriterWithOrWithoutLocks) {
  const ScratchFolder scratch;
  for (const bool first_has_locks : {false, true}) {
    file_system_has_locks = first_has_locks;
    const RunFolder first(scratch / "o");
    for (const bool second_has_locks : {false, true}) {
      file_system_has_locks = second_has_locks;
      EXPECT_THAT([&] { RunFolder(scratch / "o"); }, is_refused_with("another qflip"));
    }
  }
}

TEST_F(Program, ARunNeverRemovesAFileThatItRead) {
  ASSERT_EQ(run("solve --env two-state --no-plots --out b"), 0);
  const std::string policy = read("b/states.csv");
  std::filesystem::create_symlink("b/states.csv", folder / "link.csv");
  for (const std::string name : {"b/states.csv", "link.csv"}) {
    ASSERT_EQ(run("learn --env two-state --agents 2 --no-plots --out b --overwrite --policy " + name), 0)
        << read("stderr");
    EXPECT_EQ(read("b/states.csv"), policy);
  }
  EXPECT_FALSE(exists("b/q.csv"));

  ASSERT_EQ(run("solve --env two-state --no-plots --out b --overwrite"), 0);
  const std::string results = read("b/results.csv");
  expect_refusal("sweep --q b/results.csv --d 1 --out b --overwrite", "is an input of this run");
  EXPECT_EQ(read("b/results.csv"), results);
}

class Overwritten : public Program {
 protected:
  void SetUp() override {
    ASSERT_EQ(run(earlier + "--trials 100 --out o"), 0);
    before = files();
  }

  [[nodiscard]] std::string files() const { return read("o/results.csv") + read("o/checkpoint.bin"); }

  void stop_replacement(const std::string& settings, const std::string& signal, int status) {
    ASSERT_EQ(run(settings + "--trials 4e9 --overwrite --out o", until_saved("o", signal, "partial-checkpoint.bin")),
              status);
    EXPECT_EQ(files(), before);
  }

  void expect_same_as(const std::string& job) {
    ASSERT_EQ(run(job + " --overwrite --out whole"), 0);
    EXPECT_EQ(read("o/results.csv"), read("whole/results.csv"));
  }

  const std::string earlier = "sweep --n 300 --d 90 --threads 1 --no-plots ";
  const std::string later = earlier + "--seed 1 ";
  std::string before;
};

TEST_F(Overwritten, TheEarlierRunCanStillBeExtended) {
  for (const std::string& settings : {later, earlier}) {
    stop_replacement(settings, "KILL", 137);
    expect_refusal("sweep --resume --trials 200 --out o", "could be for either");
    ASSERT_EQ(run("sweep --config o/run.json --resume --trials 200 --out o"), 0) << read("stderr");
    expect_same_as(earlier + "--trials 200");
    std::filesystem::remove(folder / "o/partial-checkpoint.bin");
    before = files();
  }
}

TEST_F(Overwritten, TheReplacementGoesOnAndTakesItsPlace) {
  stop_replacement(later, "KILL", 137);
  ASSERT_EQ(run(later + "--resume --trials 150 --out o"), 0) << read("stderr");
  EXPECT_FALSE(exists("o/partial-checkpoint.bin"));
  ASSERT_EQ(run("sweep --resume --trials 200 --out o"), 0) << read("stderr");
  EXPECT_THAT(read("stderr"), HasSubstr("Resuming"));
  expect_same_as(later + "--trials 200");
}

TEST_F(Program, AnUnfinishedRunOutlastsAnUnfinishedReplacement) {
  const std::string job = "sweep --n 30 --d 9 --threads 1 --no-plots --trials 4e9 --out o";
  ASSERT_EQ(run(job, until_saved("o", "HUP")), 143);
  const std::string before = read("o/results.csv") + read("o/checkpoint.bin");
  ASSERT_EQ(run(job + " --seed 1 --overwrite", until_saved("o", "USR1", "partial-checkpoint.bin")), 143);
  EXPECT_EQ(read("o/results.csv") + read("o/checkpoint.bin"), before);
  ASSERT_EQ(run("sweep --resume --threads 1 --out o", "prlimit --cpu=1:60"), 143);  // SIGXCPU
  EXPECT_EQ(read("o/results.csv") + read("o/checkpoint.bin"), before);
  EXPECT_THAT(read("o/partial-results.csv"), HasSubstr(",partial\n30,9,"));
  EXPECT_EQ(Checkpoint::read(folder / "o/partial-checkpoint.bin").identity["seed"], "1");
}

TEST_F(Program, AClosedPipeChangesNoResult) {
  const std::string job = "sweep --n 20 --d 3 --no-plots --out ";
  ASSERT_EQ(run(job + "whole"), 0);
  // The program's output goes to a pipe whose only reader has gone.
  folder.write("piped", "mkfifo p; exec 3<>p 4>p 3<&-; exec \"$@\" >&4 2>&4");
  folder.write("closed", "exec \"$@\" <&- >&- 2>&-");
  for (const std::string name : {"piped", "closed"}) {
    EXPECT_EQ(run(job + name + ".d", "sh " + name), 0);
    EXPECT_EQ(read(name + ".d/results.csv"), read("whole/results.csv"));
    EXPECT_EQ(nlohmann::json::parse(read(name + ".d/run.json"))["complete"], true);
  }
}

}  // namespace
}  // namespace qflip::testing
