// The rules and the CPU's engines for them. Doctor's checks, which compare each with its reference, run elsewhere.
#include "host/checks/doctor/learn_cases.hpp"
#include "tests/support/fixtures.hpp"

namespace qflip::testing {
namespace {

constexpr FeatureShape eight_tilings{.kind = FeatureKind::sparse, .columns = 24, .ones = 8};

const LearnEngineType& cpu_learn_engine(const std::string& name) {
  return *std::ranges::find(cpu_executor().device.learn_engines, name, &LearnEngineType::name);
}

// By setting, then agent.
std::vector<double> final_errors(const std::string& engine, const LearnJob& job, int first_setting, int settings) {
  const LearnEngineType& type = cpu_learn_engine(engine);
  EXPECT_TRUE(type.suits(job));
  const auto agents = static_cast<int>(job.agents);
  std::vector<double> errors;
  for (const LearnerScore& score :
       type.open(job, {settings, agents})->run({first_setting, settings, 0, agents}, {}).scores)
    errors.push_back(score.final_rmse);
  return errors;
}

std::vector<double> final_errors(const std::string& engine, const LearnJob& job) {
  return final_errors(engine, job, 0, static_cast<int>(job.settings.size()));
}

// The general engine, with a fault: it runs the job as `spoil` changes it.
LearnEngineType spoilt_engine(const std::function<void(LearnJob&)>& spoil) {
  LearnEngineType type = cpu_learn_engine(general_engine);
  type.open = [spoil, changed = std::make_shared<LearnJob>()](const LearnJob& job, WavePlan plan) {
    spoil(*changed = job);
    return cpu_learn_engine(general_engine).open(*changed, plan);
  };
  return type;
}

TEST(LearningRules, EachReferenceNoticesASlightlyWrongUpdate) {
  const LearnEngineType wrong = spoilt_engine([](LearnJob& job) {
    job.rules.gamma *= 1.0001;
    for (double& value : job.true_values) value *= 1.0001;
  });
  for (const RuleInfo& rule : all_rules) {
    const LearnJob job = cases_of(rule.algorithm, false).front().job();
    EXPECT_NO_THROW(verify_learning(cpu_learn_engine(general_engine), job)) << rule.name;
    EXPECT_THROW(verify_learning(wrong, job), std::runtime_error) << rule.name;
  }
}

TEST(LearningRules, TheSelfCheckMeetsAFaultInAnOptionOnlyIfTheJobUsesIt) {
  using Change = std::function<void(LearnCase&)>;
  using Fault = std::function<void(LearnJob&)>;
  const std::vector<std::pair<Change, Fault>> options = {
      {[](LearnCase& own) { own.rules.average = true; }, [](LearnJob& job) { job.rules.average = false; }},
      {[](LearnCase& own) { own.off_policy = true; }, [](LearnJob& job) { job.dynamics.behaviour_row = -1; }},
      {[](LearnCase& own) { own.uneven_starts = true; }, [](LearnJob& job) { job.dynamics.start_row = -1; }},
      {[](LearnCase& own) { own.has_first_weights = true; }, [](LearnJob& job) { job.first_weights.clear(); }},
      {[](LearnCase& own) { own.settings[1].lambda = 0.9; }, [](LearnJob& job) { job.settings.back().lambda = 0; }},
      {[](LearnCase& own) { own.settings[1].alpha_decay = 1e6; },
       [](LearnJob& job) { job.settings.back().alpha_decay = 0; }},
      {[](LearnCase& own) { own.rules.replay = own.rules.replay_size = 1000; },
       [](LearnJob& job) { job.rules.replay = 0; }}};
  for (const auto& [use, fault] : options) {
    LearnCase asked;
    EXPECT_NO_THROW(try_learn_engine(spoilt_engine(fault), asked.job()));
    use(asked);
    EXPECT_THROW(try_learn_engine(spoilt_engine(fault), asked.job()), std::runtime_error);
  }
}

// This holds only if they also meet the same random numbers.
TEST(LearningRules, OneStepReturnsAndNoTraceGiveTdZero) {
  LearnCase asked{.features = {.kind = FeatureKind::sparse}, .length = 300};
  const std::vector<double> td = final_errors(general_engine, asked.job());
  for (const Algorithm algorithm : {Algorithm::n_step, Algorithm::true_online}) {
    asked.algorithm = algorithm;
    EXPECT_THAT(final_errors(general_engine, asked.job()), ::testing::Pointwise(::testing::DoubleNear(1e-12), td));
  }
}

TEST(LearningRules, WholeReturnsGiveMonteCarlo) {
  LearnCase asked{.algorithm = Algorithm::mc,
                  .features = {.kind = FeatureKind::dense},
                  .rules = {.gamma = 0.9},
                  .settings = {{.alpha = 0.1, .lambda = 1, .n_step = 1000}},
                  .length = 20};
  const std::vector<double> mc = final_errors(general_engine, asked.job());
  for (const Algorithm algorithm : {Algorithm::n_step, Algorithm::lambda_return, Algorithm::true_online}) {
    asked.algorithm = algorithm;
    EXPECT_THAT(final_errors(general_engine, asked.job()), ::testing::Pointwise(::testing::DoubleNear(1e-10), mc));
  }
}

// Threads, ranks and resumed runs cut the settings into waves differently, and must still give the same bits.
TEST(SharedTrajectories, ALearnerDoesNotDependOnItsCompanions) {
  for (const RuleInfo& rule : all_rules) {
    for (const FeatureShape& features : {FeatureShape{}, eight_tilings, FeatureShape{.kind = FeatureKind::dense}}) {
      LearnCase asked{.algorithm = rule.algorithm, .features = features, .settings = {}, .length = 100};
      for (int k = 1; k <= 11; ++k) asked.settings.push_back({0.004 * k, k % 5 == 0 ? 0 : 0.8, 0, 24.0 / k, 3});
      const LearnJob job = asked.job();
      if (!cpu_learn_engine("shared-trajectory").suits(job)) continue;
      std::vector<double> apart;
      for (int k = 0; k < 11; ++k)
        std::ranges::copy(final_errors("shared-trajectory", job, k, 1), std::back_inserter(apart));
      EXPECT_EQ(final_errors("shared-trajectory", job), apart) << rule.name << " on " << describe(features);
    }
  }
}

TEST(SharedTrajectories, ADivergingSettingLeavesTheOthersAlone) {
  for (const FeatureShape& features : {eight_tilings, FeatureShape{.kind = FeatureKind::dense}}) {
    const LearnJob job =
        LearnCase{.features = features, .settings = {{1e9, 0.5}, {0.05, 0.5}, {0.1, 0.5}}, .agents = 1, .length = 300}
            .job();
    const std::vector<double> errors = final_errors("shared-trajectory", job);
    EXPECT_TRUE(std::isnan(errors[0]));
    EXPECT_EQ(std::vector(errors.begin() + 1, errors.end()), final_errors("shared-trajectory", job, 1, 2));
  }
}

TEST(SharedTrajectories, AreChosenOnlyWhereSettingsCanShareARegister) {
  const auto chosen = [](const std::vector<LearnerSetting>& settings) {
    return favourite(cpu_executor().device.learn_engines, LearnCase{.settings = settings}.job()).name;
  };
  EXPECT_EQ(chosen({{0.1}, {0.2}, {0.3}}), "shared-trajectory");
  EXPECT_EQ(chosen({{0.1}}), "interleaved");
  EXPECT_EQ(chosen({{0.1, 0.2}, {0.1, 0.4}, {0.1, 0.6}}), general_engine);
}

// In control, a last digit could break a tie otherwise, and send a learner down another path.
TEST(TilesEngine, GivesTheGeneralEnginesBits) {
  for (const RuleInfo& rule : all_rules) {
    if (!rule.has(Trait::step_size)) continue;
    const LearnJob job =
        LearnCase{
            .algorithm = rule.algorithm, .features = eight_tilings, .settings = {{0.1}, {0.05, 0.8}}, .length = 200}
            .job();
    EXPECT_EQ(final_errors("tiles", job), final_errors(general_engine, job)) << rule.name;
  }
}

}  // namespace
}  // namespace qflip::testing
