#include "host/runs/workload.hpp"
#include "tests/support/program.hpp"

namespace qflip::testing {
namespace {

using ::testing::HasSubstr;

// By heading, since later versions add columns. Numbers may differ by rounding.
void expect_same_cells(const std::string& table, const std::string& expected) {
  const auto columns_of = [](const std::string& text) {
    std::map<std::string_view, std::vector<std::string_view>> columns;
    const std::vector<std::string_view> lines = split(text, '\n');
    const std::vector<std::string_view> headings = split(lines[0], ',');
    for (std::size_t line = 1; line < lines.size() && !lines[line].empty(); ++line) {
      const std::vector<std::string_view> cells = split(lines[line], ',');
      // A quoted cell may hold commas, and shifts the rest of its line alike in both tables. Saved learners lack the
      // measures that were added since, which come last.
      for (std::size_t k = 0; k < cells.size() && headings[std::min(k, headings.size() - 1)] != "rmse_run_mean"; ++k)
        columns[headings[std::min(k, headings.size() - 1)]].push_back(cells[k]);
    }
    return columns;
  };
  auto wanted = columns_of(expected);
  const auto columns = columns_of(table);
  ASSERT_GT(columns.size(), 5);
  for (const auto& [heading, cells] : columns) {
    ASSERT_EQ(cells.size(), wanted[heading].size()) << heading;
    for (std::size_t k = 0; k < cells.size(); ++k) {
      const std::string_view other = wanted[heading][k];
      if (cells[k] != other) {
        EXPECT_NEAR(to_number(cells[k]).value_or(NAN), to_number(other).value_or(NAN), 1e-7) << heading;
      }
    }
  }
}

struct EarlierTally {
  Uint128 sum = 0;
  double dropped = 0;
  std::map<int, std::vector<double>> lists;

  void transfer(auto& archive) { archive("sum", sum)("dropped", dropped)("lists", lists); }
};

struct LaterTally {
  std::map<int, std::vector<double>> lists;
  RunningVariance added{.mean = 7};
  Uint128 sum = 0;

  void transfer(auto& archive) { archive("lists", lists)("added", added)("sum", sum); }
};

TEST(StoredFields, MayBeAddedDroppedAndReorderedAndStayExact) {
  std::vector<EarlierTally> earlier = {{~Uint128{0} - 1, 1, {{-3, {0.1, 5e-324, INFINITY}}, {4, {}}}},
                                       {Uint128{1} << 64, 2, {{0, std::vector(1000, 1.0 / 3)}}}};
  const ScratchFolder folder;
  Checkpoint checkpoint{.identity = {{"file", "not \xff text"}}};
  checkpoint.store = [&](const Bytes& bytes) {
    EXPECT_LT(bytes.size(), 8500);
    folder.write("saved", bytes);
  };
  Archive(checkpoint.stages["stage"], Archive::writing)("tallies", earlier);
  checkpoint.write();

  const Checkpoint saved = Checkpoint::read(folder / "saved");
  EXPECT_EQ(saved.identity, checkpoint.identity);
  const auto load = [&](auto& tallies) {
    StoredField stage = saved.stages.at("stage");
    Archive(stage, Archive::reading)("tallies", tallies);
  };
  std::vector<LaterTally> later;
  load(later);
  ASSERT_EQ(later.size(), 2);
  for (int k = 0; k < 2; ++k) {
    EXPECT_TRUE(later[k].sum == earlier[k].sum);
    EXPECT_EQ(later[k].lists, earlier[k].lists);
    EXPECT_EQ(later[k].added.mean, 7);
  }
  double retyped = 0;
  EXPECT_THROW(load(retyped), InputError);
}

// The folders were written by earlier releases, and must never be regenerated.
TEST_F(Program, StoredRunsStillOpen) {
  std::filesystem::copy(QFLIP_STORED_RUNS, folder / "old", std::filesystem::copy_options::recursive);
  ASSERT_EQ(run("report old/0.1-sweep"), 0) << read("stderr");
  EXPECT_THAT(read("old/0.1-sweep/flips.svg"), HasSubstr("N = 10"));
  expect_refusal("sweep --n 10 --d 4 --resume --out old/0.1-sweep", "--d is '4'");
  // It was made before a file's actions had a sense, and took them for costs.
  folder.write("q.csv", "q\n9\n1.5\n1\n1\n9\n2\n");
  const std::string job = "sweep --q q.csv --d 3 --actions 3 --no-plots ";
  ASSERT_EQ(run("sweep --trials 130 --resume --out old/0.2-actions"), 0) << read("stderr");
  ASSERT_EQ(run(job + "--trials 140 --resume --out old/0.2-actions"), 0) << read("stderr");
  ASSERT_EQ(run(job + "--trials 150 --sense cost --resume --out old/0.2-actions"), 0) << read("stderr");
  ASSERT_EQ(run(job + "--trials 150 --sense cost --out fresh"), 0);
  EXPECT_NEAR(result("old/0.2-actions", "best_kept_mean"), result("fresh", "best_kept_mean"), 1e-7);
  for (const std::string name : {"0.1-sweep", "0.2-sweep", "0.2-learn", "0.2-project"}) {
    const std::string again = name.substr(4) + (name.ends_with("learn") ? "" : " --trials 150") + " --no-plots ";
    ASSERT_EQ(run(fmt::format("{}--config old/{}/run.json --overwrite --out fresh", again, name)), 0) << read("stderr");
    ASSERT_EQ(run(fmt::format("{}--resume --out old/{}", again, name)), 0) << read("stderr");
    EXPECT_EQ(read("stderr").find("is redone") != std::string::npos, name == "0.2-project") << name;
    expect_same_cells(read("old/" + name + "/results.csv"), read("fresh/results.csv"));
  }
}

// Each was interrupted, or ran fewer trials. Their tallies must be built on, and not computed again.
TEST_F(Program, StoredCheckpointsOfEachFormatGoOn) {
  std::filesystem::copy(QFLIP_STORED_RUNS, folder / "old", std::filesystem::copy_options::recursive);
  for (const auto& [kind, job] : {std::pair("sweep", "sweep --n 12,20 --d 3,9 --by-ratio 3 --trials 150"),
                                  {"learn",
                                   "learn --env two-state --algo sarsa --alpha 0.1,0.3 --agents 24 --steps 40000 "
                                   "--max-episode-steps 50 --points 2"},
                                  {"project", "project --env racetrack --features rbf:d=9,width=1,2 --trials 12"}}) {
    ASSERT_EQ(run(fmt::format("{} --no-plots --out {}", job, kind)), 0) << read("stderr");
    for (const int format : {1, 2}) {
      const std::string name = fmt::format("old/format-{}-{}", format, kind);
      SCOPED_TRACE(name);
      std::vector<std::map<Int64, Int64>> done;
      Archive(Checkpoint::read(folder / name / "checkpoint.bin").stages.begin()->second, Archive::reading)("done",
                                                                                                           done);
      EXPECT_FALSE(done.at(0).empty());
      ASSERT_EQ(run(fmt::format("{} --no-plots --resume --out {}", job, name)), 0) << read("stderr");
      EXPECT_THAT(read("stderr"), ::testing::AllOf(HasSubstr("Resuming"), ::testing::Not(HasSubstr("is redone"))));
      expect_same_cells(read(name + "/results.csv"), read(std::string(kind) + "/results.csv"));
    }
  }
}

}  // namespace
}  // namespace qflip::testing
