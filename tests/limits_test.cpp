// Past a limit, the program must refuse before it allocates.
#include "host/model/features/features.hpp"
#include "tests/support/mdps.hpp"
#include "tests/support/program.hpp"

namespace qflip::testing {
namespace {

class Limits : public Program {
 protected:
  void SetUp() override {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "AddressSanitizer reserves more addresses than the cap allows";
#endif
  }

  // An allocation that fails also exits with 2, so only the cause shows that the limit came first.
  void expect_limit(const std::string& arguments, const std::string& cause) {
    EXPECT_EQ(run(arguments + " --device cpu --threads 1", "ulimit -v 200000;"), 2) << arguments;
    EXPECT_THAT(read("stderr"), ::testing::HasSubstr(cause)) << arguments;
  }

  // The zeros take no room on disk.
  void write_with_zeros(const std::string& name, const std::string& opening, Int64 zeros) {
    folder.write(name, opening);
    std::filesystem::resize_file(folder / name, opening.size() + zeros);
  }

  void write_npy_of_zeros(const std::string& name, Int64 rows, Int64 columns) {
    const std::string header = fmt::format("{{'descr': '|u1', 'shape': ({}, {})}}", rows, columns);
    write_with_zeros(name, std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header,
                     rows * columns);
  }

  void write_repeats(const std::string& name, const std::string& opening, const std::string& row, int count) {
    std::string text = opening;
    for (int k = 0; k < count; ++k) text += row;
    folder.write(name, text);
  }
};

TEST_F(Limits, OfASweep) {
  expect_limit("sweep --n 100000001 --d 1 --method sample", "to 100000000");
  expect_limit("sweep --n 1e5 --d 40001", "40000");
  expect_limit("sweep --n 10 --d 1 --trials 4000000001", "to 4000000000");
  expect_limit("sweep --n 2:100002:1 --d 1", "at most 100000");
  expect_limit("sweep --n 1000:2000:1 --d 1:100:1", "100000");
  expect_limit("sweep --n 10 --d 1 --by-ratio 10001", "to 10000");
  expect_limit("sweep --n 100:200:1 --d 1 --by-ratio 10000", "--by-ratio");
}

TEST_F(Limits, OfATrack) {
  folder.write("wide", "SF" + std::string(9'999, '.'));
  expect_limit("solve --env wide", "at most 10000 rows and columns");
  write_repeats("long", "", "SF\n", 10'001);
  expect_limit("solve --env long", "at most 10000 rows and columns");
  write_repeats("open", "", "SF" + std::string(498, '.') + "\n", 500);
  expect_limit("solve --env open", "lower --max-speed");
}

TEST_F(Limits, OfAnMdp) {
  for (const auto& [row, cause] : {std::pair("0,0,1000001,1,1", "states up to 1000000"),
                                   {"0,0,10000001,1,1", "to 10000000"},
                                   {"0,100001,1,1,1", "to 100000"}}) {
    folder.write("m.csv", std::string("state,action,next,probability,cost\n") + row);
    expect_limit("solve --gamma 0.9 --env m.csv", cause);
  }
}

TEST_F(Limits, OfFeatures) {
  for (const char* spec : {"random:d=1e6", "fourier:order=40", "poly:degree=1000", "tile:tilings=8,tiles=1000"})
    expect_limit(std::string("learn --env racetrack --features ") + spec, "too large to hold");
  folder.write("m.csv", "state,action,next,probability,cost\n0,9999,999,1,1\n");
  expect_limit("learn --env m.csv --gamma 0.9 --algo q --features fourier:order=1e5", "too large to hold");
  expect_limit("landscape --env racetrack --features random:d=50000", "at most 500");
  expect_limit("learn --env racetrack --hidden 4096 --features random:d=4e5", "--hidden times");
  expect_limit("project --env racetrack --features rbf:d=1:51:1,width=1:50:1", "more than 2500 combinations");
}

TEST(FeatureCount, IsKnownBeforeTheTableIsBuilt) {
  const Mdp mdp = built_in("racetrack");
  for (const char* text : {"tabular", "aggregate:d=3", "hat:d=3", "rbf:d=3,width=1", "tile:tilings=3,tiles=2",
                           "poly:degree=2", "fourier:order=1", "random:d=3"}) {
    for (const Domain domain : {Domain::states, Domain::pairs}) {
      const FeatureTable table = make_features(mdp, parse_feature_spec(text), domain, 0);
      EXPECT_EQ(count_features(mdp, parse_feature_spec(text), domain), table.blocks() * table.columns) << text;
    }
  }
}

TEST_F(Limits, OfLearners) {
  expect_limit("learn --env walk5 --agents 1000000001", "to 1000000000");
  expect_limit("learn --env walk5 --episodes 2e12", "to 1000000000000");
  expect_limit("project --env walk5 --features tabular --target learned --learners 10001", "to 10000");
}

TEST_F(Limits, OfFiles) {
  write_with_zeros("big.csv", "1\n", most_file_bytes);
  for (const char* command : {"solve --env", "sweep --d 1 --q", "learn --env walk5 --policy", "sweep --config"})
    expect_limit(std::string(command) + " big.csv", "at most 4 GiB");
  write_npy_of_zeros("q.npy", 50'000'001, 2);
  expect_limit("sweep --d 1 --q q.npy", "at most 1e+08 values");
  expect_limit("project --q q.npy --sense cost --features tabular", "at most 1e+08 values");
  write_npy_of_zeros("f.npy", 1'000, 500'001);
  expect_limit("learn --env walk1000 --features f.npy", "at most 5e+08 values");
  write_repeats("f.csv", fmt::format("{}\n", fmt::join(std::vector(50'000, 1), ",")), "1,1\n", 10'001);
  expect_limit("learn --env walk5 --features f.csv", "at most 5e+08 values");
}

}  // namespace
}  // namespace qflip::testing
