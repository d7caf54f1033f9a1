#include "host/experiments/learn/learn_work.hpp"

#include <algorithm>

#include "host/model/features/features.hpp"
#include "host/runs/devices.hpp"
#include "host/runs/self_check.hpp"

namespace qflip {
namespace {

// An iteration of a batch rule passes over the distinct transitions that are stored, and over its matrix.
double refit_cost(const LearnJob& job) {
  if (!has_trait(job.algorithm, Trait::batch)) return 0;
  const double row = entries_per_row(job.features);
  const double transitions = std::min<double>(job.rules.replay_size, 2 * std::ssize(job.dynamics.action));
  const double iteration =
      transitions * (job.dynamics.most_actions + row) * (2 + row / 4) + square<double>(ParameterShape(job).size());
  return static_cast<double>(divide_up(job.points.back(), job.rules.batch_period)) * job.rules.batch_iterations *
         iteration;
}

double learner_cost(const LearnJob& job) {
  const double episode = std::min(job.episode_length, static_cast<double>(job.rules.max_episode_steps));
  const double row = entries_per_row(job.features);
  const double step = 15 + row / 4 * (1 + job.rules.replay) * std::max(1, job.rules.hidden) +
                      (is_least_squares(job.algorithm) ? row * job.features.columns / 4 : 0);
  return static_cast<double>(job.points.back()) * (job.rules.counts_steps ? 1 : episode) * step + refit_cost(job);
}

// A wave takes under about a second, and leaves enough units to share out. The CPU runs four learners at a time best.
Int64 block_size(const LearnJob& job) {
  const Int64 learners = job.agents * std::ssize(job.settings);
  const double most =
      std::min<double>(learners < 16 ? 1 : std::clamp<Int64>(job.agents / 256 * 4, 4, 32), 2e9 / learner_cost(job));
  return open_cpu()->learn_engines.back().plan(job, std::max<Int64>(1, static_cast<Int64>(most))).agents;
}

// As long as it still fills a GPU, a wave is short enough to save every few seconds, and a rank gets several, so that
// unequal GPUs finish together.
Int64 largest_gpu_wave(const LearnJob& job, int ranks) {
  constexpr Int64 fills_a_gpu = 65536;
  const Int64 share = divide_up<Int64>(job.agents * std::ssize(job.settings), ranks);
  const double brief = std::min(2e11 / learner_cost(job), static_cast<double>(share) / (ranks == 1 ? 1 : 8));
  return std::min(share, std::max(static_cast<Int64>(brief), fills_a_gpu));
}

// All that try_learn_engine takes from a job.
std::string self_check_kind(const LearnJob& job) {
  const LearnerRules& rules = job.rules;
  const Dynamics& dynamics = job.dynamics;
  std::string options;
  for (const bool used :
       {job.features.copies > 0, std::ranges::all_of(job.features.values, [](double x) { return x == 1; }),
        rules.boltzmann, rules.decays_by_episode, rules.counts_visits, rules.average, rules.iid, rules.counts_steps,
        rules.max_episode_steps != INT64_MAX, rules.replay > 0, rules.target_period > 0,
        rules.precision == Precision::mixed, dynamics.behaviour_row >= 0, dynamics.start_row >= 0,
        dynamics.skips_actions, !job.first_weights.empty()})
    options += used ? '1' : '0';
  int schedules = 0;  // a bit for each combination of traces and decay
  for (const LearnerSetting& setting : job.settings)
    schedules |= 1 << ((setting.lambda > 0 ? 2 : 0) + (setting.alpha_decay > 0 ? 1 : 0));
  return fmt::format("learning {} {} {} {} {} {}", rule_info(job.algorithm).name, static_cast<int>(job.features.kind),
                     rules.hidden, dynamics.most_actions, options, schedules);
}

// Whether release 0.2 computed this job's learners differently, by another default or a less accurate method.
bool differs_from_0_2(const LearnProblem& problem) {
  const LearnSettings& settings = problem.settings;
  return settings.algorithm == Algorithm::rlstd || problem.steps_for_unweighted_states ||
         (!problem.mdp.absorbing.empty() && problem.mdp.starts.size() > 1) ||
         (problem.needs_restarts && !settings.max_episode_steps && !settings.iid) ||
         (settings.takes_default_decay() && !problem.controls_table_without_traces());
}

SettingResult blank_result(const LearnProblem& problem, Wave wave) {
  const LearnJob& job = problem.job;
  SettingResult result{.agents = wave.agents, .greedy = std::vector<GreedyTally>(job.points.size())};
  const Int64 end = std::min(wave.first_agent + wave.agents, problem.settings.paired_agents);
  for (Int64 agent = wave.first_agent; agent < end; ++agent) result.scores.push_back({agent});
  if (problem.settings.weight_curves) result.weight_curves.resize(job.points.size() * ParameterShape(job).size());
  return result;
}

void add_to_weight_curves(const std::vector<double>& weights, int point, SettingResult& result) {
  if (result.weight_curves.empty()) return;
  for (std::size_t i = 0; i < weights.size(); ++i)
    result.weight_curves[point * weights.size() + i] += {1, weights[i], 0};
}

// Those of the wave's k-th setting.
void take_tallies(const LearnProblem& problem, const WaveTallies& tallies, Wave wave, int k, SettingResult& result) {
  const auto own_part = [&](const auto& all) {
    const std::size_t size = all.size() / wave.settings;
    return std::vector(all.begin() + k * size, all.begin() + (k + 1) * size);
  };
  for (std::size_t point = 0; point < problem.job.points.size(); ++point)
    result.points.push_back(tallies.points[point * wave.settings + k]);
  result.weights = own_part(tallies.weights);
  result.values = own_part(tallies.values);
  const bool by_mean = problem.settings.criterion == Criterion::mean;
  for (std::size_t place = 0; place < std::min(result.scores.size(), tallies.scores.size()); ++place) {
    const LearnerScore& score = tallies.scores[Int64{k} * wave.agents + place];
    result.scores[place].rmse = by_mean ? score.mean_rmse : score.final_rmse;
    result.scores[place].episode_cost = by_mean ? score.mean_episode_cost : score.final_episode_cost;
  }
  if (problem.job.points[0] > 0) return;
  result.start = result.points[0].rmse;
  result.points.erase(result.points.begin());
  result.greedy.erase(result.greedy.begin());
}

}  // namespace

JobSize learning_size(const LearnJob& job) {
  const double cost = learner_cost(job);
  // A GPU's tuned engines take the rules with traces, whatever the features. Elsewhere a sparse learner is one thread.
  const bool is_tuned = has_trait(job.algorithm, Trait::lambda) &&
                        !has_trait(job.algorithm, Trait::eta | Trait::offline) && !job.rules.average &&
                        job.rules.replay == 0;
  const bool has_a_warp = is_tuned || job.features.kind == FeatureKind::dense || is_least_squares(job.algorithm);
  return {cost * static_cast<double>(job.agents * std::ssize(job.settings)), cost, has_a_warp ? 30.0 : 200.0};
}

LearnWork::LearnWork(const LearnProblem& problem, const Executor& executor)
    : problem_(problem),
      job_(problem.job),
      judge_(problem),
      device_(executor.device),
      engine_(
          choose_engine(executor, self_check_kind(job_), device_.learn_engines, job_, executor.self_checks.learners)),
      threads_(device_.info().is_gpu ? executor.threads : 1),
      block_(block_size(job_)),
      plan_(engine_.plan(job_, device_.info().is_gpu ? largest_gpu_wave(job_, executor.ranks.count()) : block_)),
      results_(job_.settings.size()) {
  tasks.resize(1);
  update_task();
}

void LearnWork::update_task() {
  tasks[0].units = divide_up(job_.agents, block_) * std::ssize(job_.settings);
  tasks[0].unit_cost = learner_cost(job_) * static_cast<double>(block_);
  const Int64 blocks = plan_.agents == job_.agents ? divide_up(job_.agents, block_) : plan_.agents / block_;
  tasks[0].plan = {plan_.settings * static_cast<int>(std::max<Int64>(1, blocks)), plan_.bytes};
}

std::vector<Wave> LearnWork::waves_of(Chunk chunk) const {
  const Int64 all_settings = std::ssize(job_.settings);
  std::vector<Wave> waves;
  for (Int64 unit = chunk.first, end = unit + chunk.count; unit < end;) {
    const Int64 settings = std::min({Int64{plan_.settings}, all_settings - unit % all_settings, end - unit});
    const Int64 blocks = settings == all_settings ? std::min<Int64>(end - unit, tasks[0].plan.capacity) / settings : 1;
    const Int64 first_agent = unit / all_settings * block_;
    const Int64 last_agent = std::min(job_.agents, first_agent + blocks * block_);
    for (Int64 agent = first_agent; agent < last_agent; agent += plan_.agents) {
      waves.push_back({static_cast<int>(unit % all_settings), static_cast<int>(settings), agent,
                       static_cast<int>(std::min<Int64>(plan_.agents, last_agent - agent))});
    }
    unit += settings * blocks;
  }
  return waves;
}

std::vector<LearnWork::Share> LearnWork::run_wave(LearnEngine& engine, Wave wave,
                                                  const std::function<void(double)>& report) const {
  const int points = static_cast<int>(job_.points.size());
  std::vector<Share> shares;
  for (int k = 0; k < wave.settings; ++k) shares.push_back({wave.first_setting + k, blank_result(problem_, wave)});

  WaveObserver observer{.between_launches = [&] { report(0); }};
  observer.after_point = [&](int point) {
    const Int64 ticks = job_.points[point] - (point == 0 ? 0 : job_.points[point - 1]);
    report(static_cast<double>(ticks) / static_cast<double>(job_.points.back()) * wave.learners() /
           static_cast<double>(block_));
  };
  // `learners` are snapshots or policies, and judge(learner) returns its point and its tally.
  const auto add_greedy = [&](const auto& learners, auto judge) {
    std::vector<std::pair<int, GreedyTally>> verdicts(learners.size());
    for_each_in_parallel(threads_, std::ssize(learners), [&](Int64 k) {
      report(0);
      verdicts[k] = judge(learners[k]);
    });
    for (std::size_t k = 0; k < learners.size(); ++k) {
      const auto& [point, greedy] = verdicts[k];
      SettingResult& result = shares[learners[k].setting - wave.first_setting].result;
      result.greedy[point] += greedy;
      const Int64 place = learners[k].agent - wave.first_agent;
      if (point + 1 == points && place < std::ssize(result.scores) && greedy.value.count > 0)
        result.scores[place].greedy_value = greedy.value.mean;
    }
  };
  observer.judged_agents = [&](int point) { return problem_.greedy_agents_at(point); };
  observer.judge = [&](const std::vector<GreedyPolicy>& policies) {
    add_greedy(policies, [&](const GreedyPolicy& policy) { return std::pair(policy.point, judge_.evaluate(policy)); });
  };
  const auto judged_here = [&](int point) { return engine.evaluates_greedy() ? 0 : problem_.greedy_agents_at(point); };
  const auto keeps_tables = [&](int point) { return point + 1 == points && problem_.settings.keeps_tables; };
  observer.watched_agents = [&](int point) {
    return problem_.settings.weight_curves || keeps_tables(point) ? job_.agents : judged_here(point);
  };
  observer.watch = [&](int point, const std::vector<LearnerSnapshot>& learners) {
    add_greedy(learners, [&](const LearnerSnapshot& learner) {
      return std::pair(point, learner.agent < judged_here(point) ? judge_.evaluate(learner.weights) : GreedyTally());
    });
    for (const LearnerSnapshot& learner : learners) {
      SettingResult& result = shares[learner.setting - wave.first_setting].result;
      add_to_weight_curves(learner.weights, point, result);
      if (keeps_tables(point)) result.tables.push_back({learner.weights, learner.visits});
    }
  };

  const WaveTallies tallies = engine.run(wave, observer);
  for (int k = 0; k < wave.settings; ++k) take_tallies(problem_, tallies, wave, k, shares[k].result);
  return shares;
}

Worker LearnWork::open(Int64 /*task*/) {
  return [this, engine = std::shared_ptr(engine_.open(job_, plan_))](Chunk chunk, auto& report) {
    Arrival arrival{.units = chunk.count};
    for (const Wave wave : waves_of(chunk))
      std::ranges::move(run_wave(*engine, wave, report), std::back_inserter(arrival.shares));
    return pack(arrival);
  };
}

void LearnWork::absorb(Arrival arrival) {
  for (Share& share : arrival.shares) results_[share.setting].append(std::move(share.result));
  merged_ += arrival.units;
}

void LearnWork::merge(Chunk chunk, std::string_view tallies) {
  unpack(tallies, waiting_[chunk.first]);
  while (auto next = waiting_.extract(merged_)) absorb(std::move(next.mapped()));
}

// The block is saved too, since it defines the units, and another build might choose another.
void LearnWork::transfer_tallies(Archive& archive) {
  archive("block", block_)("results", results_)("merged", merged_)("waiting", waiting_);
  if (archive.reads()) update_task();
}

// Learners that were computed differently must not be averaged with today's.
void LearnWork::discard_outdated(Int64 revision) {
  const auto lost_some = [](const SettingResult& result) {
    return result.agents > 0 && result.points.back().rmse.count < static_cast<double>(result.agents);
  };
  const bool might_have_recovered = is_least_squares(job_.algorithm) && std::ranges::any_of(results_, lost_some);
  if (revision >= 1 || !(differs_from_0_2(problem_) || might_have_recovered)) return;
  results_.assign(job_.settings.size(), {});
  merged_ = 0;
  waiting_.clear();
  tasks[0].done.clear();
}

std::vector<SettingResult> LearnWork::take_results() {
  for (auto& [first, arrival] : waiting_) absorb(std::move(arrival));
  return std::move(results_);
}

}  // namespace qflip
