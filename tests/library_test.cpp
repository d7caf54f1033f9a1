// The public API, beside the command line.
#include <csignal>
#include <fstream>
#include <thread>

#include "api/experiments.hpp"
#include "host/runs/devices.hpp"
#include "host/runs/options.hpp"
#include "tests/support/program.hpp"

namespace qflip::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

using Library = Program;

TEST_F(Library, SavesTheTablesThatTheCommandLineWritesAndLoadsThem) {
  const std::vector<std::pair<std::string, Settings>> calls = {
      {"sweep --n 12,30 --ratio 0.3,0.8 --by-ratio 3 --trials 40",
       {{"n", {12, 30}}, {"ratio", {0.3, 0.8}}, {"by_ratio", 3}, {"trials", 40}}},
      {"solve --env racetrack", {{"env", "racetrack"}}},
      {"learn --env walk5 --alpha 0.1,0.2 --agents 9 --episodes 20 --average",
       {{"env", "walk5"}, {"alpha", {0.1, 0.2}}, {"agents", 9}, {"episodes", 20}, {"average", true}}},
      {"project --env two-state --features random:d=1,2 --trials 30",
       {{"env", "two-state"}, {"features", "random:d=1,2"}, {"trials", 30}}},
      {"landscape --env two-state --features random:d=3 --starts 20",
       {{"env", "two-state"}, {"features", "random:d=3"}, {"starts", 20}}}};
  for (auto [line, settings] : calls) {
    const std::string command(split(line, ' ').front());
    ASSERT_EQ(run(fmt::format("{} --seed 5 --no-plots --out {}", line, command)), 0) << read("stderr");
    settings.insert({{"seed", 5}, {"no-plots", true}});
    const Result result = qflip::run(command, settings);
    result.save(folder / (command + "-saved"));
    const Result stored = load(folder / command);
    ASSERT_EQ(stored.tables.size(), result.tables.size()) << command;
    for (const auto& [name, table] : result.tables) {
      EXPECT_EQ(read(fmt::format("{}-saved/{}.csv", command, name)), read(fmt::format("{}/{}.csv", command, name)));
      for (const Column& column : table.columns)
        EXPECT_EQ(stored.tables.at(name).texts(column.name), table.texts(column.name)) << name << ": " << column.name;
    }
    EXPECT_EQ(stored.summary, result.summary);
    EXPECT_THAT([&] { result.save(folder / command); }, is_refused_with("already holds a run"));
  }
}

TEST_F(Library, ASavedRunCanBeExtendedFromTheCommandLine) {
  sweep({{"n", 20}, {"d", 6}, {"trials", 50}, {"no-plots", true}}).save(folder / "saved");
  ASSERT_EQ(run("sweep --resume --out saved --trials 120"), 0) << read("stderr");
  EXPECT_THAT(read("stderr"), HasSubstr("Resuming"));
  ASSERT_EQ(run("sweep --n 20 --d 6 --trials 120 --no-plots --out whole"), 0);
  EXPECT_EQ(read("saved/results.csv"), read("whole/results.csv"));
}

TEST_F(Library, OnlyACallReadsTheTablesOfARunThatHadFinished) {
  ASSERT_EQ(run("sweep --n 20 --d 6 --trials 50 --no-plots --out o"), 0);
  EXPECT_EQ(sweep({{"out", (folder / "o").string()}, {"resume", true}}).table().numbers("trials"), std::vector{50.0});
  std::ofstream(folder / "o/results.csv", std::ios::app) << "a note\n";
  EXPECT_EQ(run("sweep --resume --out o"), 0) << read("stderr");
}

TEST_F(Library, StoresDenseAndSparseArrays) {
  Result result = solve({{"env", "walk5"}, {"no-plots", true}});
  result.arrays["dense"] = Array::dense({1, 2, 3, 4, 5, 6}, 3);
  Array& sparse = result.arrays["sparse"] = Array::dense({7, 8});
  sparse.columns = 4;
  sparse.first_entry = {0, 0, 2};
  sparse.column_of = {1, 3};
  result.save(folder / "saved");
  const Result stored = load(folder / "saved");
  EXPECT_EQ(stored.arrays.at("dense").columns, 3);
  EXPECT_THAT(std::span(stored.arrays.at("dense").values.get(), 6), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(stored.arrays.at("sparse").first_entry, ElementsAre(0, 0, 2));
  EXPECT_THAT(stored.arrays.at("sparse").column_of, ElementsAre(1, 3));
  EXPECT_THAT(std::span(stored.arrays.at("sparse").values.get(), 2), ElementsAre(7, 8));
}

TEST_F(Library, FitsTheCallersArrays) {
  // A constant feature fits (1, 3) by (2, 2), which leaves a squared error of 2 in 10.
  const Result result =
      project({{"q", Array::dense({1, 3}, 2)}, {"features", Array::dense({1, 1})}, {"sense", "cost"}});
  EXPECT_NEAR(result.table().numbers("rel_sq_error_mean").at(0), 0.2, 1e-12);
}

TEST_F(Library, PrintsNothingAndHandlesNoSignal) {
  const auto handler = [] {
    struct sigaction action{};
    sigaction(SIGINT, nullptr, &action);
    return action.sa_handler;
  };
  const auto before = handler();
  std::string notices;
  double share = 0;
  ::testing::internal::CaptureStdout();
  ::testing::internal::CaptureStderr();
  const Result result =
      sweep({{"n", 10}, {"d", 3}}, {.progress = [&](double done) { share = done; },
                                    .notify = [&](Notice, const std::string& text) { notices += text; }});
  EXPECT_EQ(::testing::internal::GetCapturedStdout() + ::testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(handler(), before);
  EXPECT_EQ(share, 1);
  EXPECT_THAT(result.summary, HasSubstr("flip_mean"));
  EXPECT_THAT(notices, HasSubstr(result.summary));
}

TEST_F(Library, AStopEndsOneCallAndNoOther) {
  const Settings endless = {{"n", 60}, {"d", 20}, {"trials", 4e9}, {"threads", 2}, {"device", "cpu"}};
  std::stop_source source;
  Int64 rows_meanwhile = 0;
  const auto stop_and_run_another = [&](double) {
    source.request_stop();
    std::jthread([&] { rows_meanwhile = sweep({{"n", 10}, {"d", {2, 3}}}).table().rows(); }).join();
  };
  EXPECT_THROW(sweep(endless, {source.get_token(), stop_and_run_another}), Interrupted);
  EXPECT_EQ(rows_meanwhile, 2);
  EXPECT_EQ(sweep({{"n", 10}, {"d", 3}}).table().rows(), 1);
}

TEST_F(Library, WhatACallbackThrowsEndsTheCallAndFreesItsFolder) {
  const Settings endless = {
      {"n", 60}, {"d", 20}, {"trials", 4e9}, {"threads", 2}, {"out", (folder / "o").string()}, {"resume", true}};
  EXPECT_THROW(sweep(endless, {.notify = [](Notice, const std::string&) { throw std::domain_error("mine"); }}),
               std::domain_error);
  EXPECT_THROW(sweep(endless, {.progress = [](double) { throw std::domain_error("mine"); }}), std::domain_error);
  EXPECT_FALSE(exists("o/.qflip-lock"));
}

TEST_F(Library, NamesTheFieldAtFault) {
  EXPECT_THAT([] { sweep({{"n", 10}, {"d", 3}, {"target_se", 2}}); }, is_refused_with("`target-se`: expected"));
  EXPECT_THAT([] { sweep({{"trails", 10}}); }, is_refused_with("'trails', which is not an option of sweep"));
  EXPECT_THAT([] { sweep({{"by-ratio", 2}, {"by_ratio", 3}}); }, is_refused_with("twice"));
  EXPECT_THAT([] { sweep({{"n", Array::dense({10})}}); }, is_refused_with("`n` takes no array"));
  expect_refusal("sweep --n 10 --d 3 --target-se 2", "--target-se: expected");
}

TEST_F(Library, EveryDefaultIsWithinItsField) {
  for (const CommandInfo& command : commands()) {
    Given defaults;
    for (const Field& field : command.fields) {
      EXPECT_EQ(std::ranges::count(command.fields, field.name, &Field::name), 1) << field.name;
      if (!field.fallback.empty()) defaults[field.name] = field.fallback;
    }
    EXPECT_NO_THROW(Options(command.fields, defaults)) << command.name;
  }
}

TEST_F(Library, ADeviceIsOpenedOnceAndForgetsAForcedEngine) {
  const Device* first = choose_device("cpu").device.get();
  const auto engines = [](const Settings& settings) {
    return nlohmann::json::parse(sweep(settings).record)["engines"];
  };
  EXPECT_EQ(engines({{"n", 10}, {"d", 3}, {"device", "cpu"}, {"engine", "general"}}), R"(["general"])"_json);
  EXPECT_EQ(engines({{"n", 10}, {"d", 3}, {"device", "cpu"}}), R"(["lanes"])"_json);
  const ChosenDevice again = choose_device("cpu");
  EXPECT_EQ(again.device.get(), first);
  EXPECT_NE(choose_device("cpu").device.get(), first) << "it is in use";
}

}  // namespace
}  // namespace qflip::testing
