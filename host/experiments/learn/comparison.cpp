#include "host/experiments/learn/comparison.hpp"

#include <algorithm>

#include "host/errors.hpp"
#include "host/experiments/learn/baird.hpp"
#include "host/experiments/learn/learn_work.hpp"

namespace qflip {
namespace {

// An option that no rule takes is left in, for check() to refuse.
LearnSettings narrowed(LearnSettings settings, Algorithm algorithm, const std::vector<Algorithm>& all) {
  const auto only_for_others = [&](Trait trait) {
    return !has_trait(algorithm, trait) &&
           std::ranges::any_of(all, [&](Algorithm other) { return has_trait(other, trait); });
  };
  settings.algorithm = algorithm;
  if (only_for_others(Trait::step_size)) {
    settings.alphas.clear();
    settings.alpha_decays.clear();
    settings.alpha_decay.reset();
    settings.decay_by_episode = false;
    settings.init.reset();
  }
  if (only_for_others(Trait::average)) settings.average = false;
  if (only_for_others(Trait::lambda)) settings.lambdas = {0};
  if (only_for_others(Trait::eta)) settings.etas.clear();
  if (only_for_others(Trait::n_step)) settings.n_steps.clear();
  if (only_for_others(Trait::network)) settings.hidden = 0;
  if (only_for_others(Trait::replay)) settings.replay = 0;
  if (only_for_others(Trait::target_period)) settings.target_period.reset();
  if (only_for_others(Trait::batch)) {
    settings.batch_size.reset();
    settings.batch_period.reset();
    settings.batch_iterations.reset();
  }
  return settings;
}

// Enough for the spread of a difference, and few enough to keep a checkpoint small.
Int64 count_paired_agents(Int64 settings) {
  return settings == 1 ? 0 : std::clamp<Int64>((Int64{1} << 19) / settings, 64, 1 << 14);
}

// A run's record gives `features` its usual default also on Baird's example, so the name keeps those learners apart.
std::string stage_name(std::size_t method, const LearnProblem& problem) {
  const bool own_features = is_baird(problem.mdp) && problem.features_label == baird_name;
  return fmt::format("learners{}{}", method == 0 ? "" : fmt::format(" {}", method + 1), own_features ? " baird" : "");
}

}  // namespace

std::vector<LearnSettings> ComparisonSettings::methods() const {
  if (algorithms.empty() || features.empty()) throw InputError("`algo` and `features`: expected at least one of each");
  const auto evaluator = std::ranges::find_if_not(algorithms, learns_control);
  const auto controller = std::ranges::find_if(algorithms, learns_control);
  if (evaluator != algorithms.end() && controller != algorithms.end()) {
    throw InputError("`algo`: {} evaluates a policy and {} finds one, so their results cannot be compared",
                     rule_info(*evaluator).name, rule_info(*controller).name);
  }
  std::vector<LearnSettings> methods;
  double settings = 0;
  for (const FeatureSpec& spec : features) {
    for (const Algorithm algorithm : algorithms) {
      LearnSettings& method = methods.emplace_back(narrowed(shared, algorithm, algorithms));
      method.features = spec;
      method.check();
      settings += method.combinations();
      require_room_for_results(settings, shared.points);
    }
  }
  for (LearnSettings& method : methods) method.paired_agents = count_paired_agents(static_cast<Int64>(settings));
  return methods;
}

std::vector<Contender> contenders_of(const LearnProblem& problem) {
  std::vector<Contender> contenders;
  for (int index = 0; index < std::ssize(problem.job.settings); ++index) contenders.push_back({&problem, index});
  return contenders;
}

LearnComparison::LearnComparison(const Mdp& mdp, const ComparisonSettings& settings, Int64 most_bytes) : mdp_(mdp) {
  const std::vector<LearnSettings> methods = settings.methods();
  Int64 bytes = 0;
  for (const LearnSettings& asked : methods) {
    const auto problem = std::make_shared<LearnProblem>(mdp, asked, shared_);
    bytes += problem->bytes();
    methods_.push_back({asked, problem, learning_size(problem->job), methods.size() > 1 && bytes > most_bytes});
    if (methods_.back().lightened) problem->lighten();
    std::ranges::copy(contenders_of(*problem), std::back_inserter(contenders_));
  }
  if (!methods_.back().lightened) shared_ = {};
}

std::shared_ptr<const LearnProblem> LearnComparison::whole(const LearnProblem& problem) const {
  if (latest_whole_.first == &problem) return latest_whole_.second;
  latest_whole_ = {};
  const Method& method = *std::ranges::find(methods_, &problem, [](const Method& own) { return own.problem.get(); });
  latest_whole_ = {&problem,
                   method.lightened ? std::make_shared<LearnProblem>(mdp_, method.asked, shared_) : method.problem};
  return latest_whole_.second;
}

// The methods run one after another, so their longest units add up.
JobSize LearnComparison::size() const {
  JobSize total;
  double on_gpu = 0;
  for (const Method& method : methods_) {
    total.cost += method.size.cost;
    total.longest_unit += method.size.longest_unit;
    on_gpu += method.size.longest_unit * method.size.gpu_slowdown;
  }
  total.gpu_slowdown = on_gpu / total.longest_unit;
  return total;
}

// Of many methods, a few are timed, and each stands for those up to the next.
Forecast LearnComparison::forecast(const Executor& executor) const {
  const std::size_t spacing = divide_up<std::size_t>(methods_.size(), 24);
  Forecast total;
  for (std::size_t first = 0; first < methods_.size(); first += spacing) {
    Forecast timed = Learning(*whole(*methods_[first].problem), executor).forecast();
    double cost = 0;
    for (std::size_t k = first; k < std::min(first + spacing, methods_.size()); ++k) cost += methods_[k].size.cost;
    timed.seconds *= cost / methods_[first].size.cost;
    total += timed;
  }
  return total;
}

void LearnComparison::plan(const Executor& executor) const {
  bool gains = false;
  for (const Method& method : methods_) gains |= Learning(*whole(*method.problem), executor).gains_from_mixed();
  if (gains) executor.progress.warn("this GPU is slow in float64, so `precision` mixed should be much faster");
}

std::vector<SettingResult> LearnComparison::run(const Executor& executor) const {
  std::vector<SettingResult> results;
  for (std::size_t k = 0; k < methods_.size(); ++k) {
    const std::shared_ptr<const LearnProblem> problem = whole(*methods_[k].problem);
    LearnWork work(*problem, executor);
    carry_out(work, executor, stage_name(k, *problem));
    std::ranges::move(work.take_results(), std::back_inserter(results));
    if (executor.checkpoint != nullptr && executor.checkpoint->cut_short) break;
  }
  results.resize(contenders_.size());
  return results;
}

}  // namespace qflip
