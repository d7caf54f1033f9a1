// The learning engine, written once over a back end's primitives.
#pragma once

#include <algorithm>
#include <optional>

#include "kernels/learn/advance.hpp"
#include "kernels/learn/greedy_values.hpp"
#include "kernels/learn/launches.hpp"
#include "kernels/learn/layout.hpp"
#include "kernels/learn/measure.hpp"
#include "kernels/learn/refit.hpp"

namespace qflip {

// Stands in for advance_learners. Returns false, having done nothing, for a wave that it does not serve.
using FastSteps = std::function<bool(const LearnJob&, const LearnView&, Stretch)>;

// Whether a job asks only for what its rule has.
inline bool is_within_traits(const LearnJob& job) {
  const auto allows = [&](Trait trait, bool used) { return !used || has_trait(job.algorithm, trait); };
  const LearnerRules& rules = job.rules;
  const bool refits = rules.batch_period > 0 && rules.batch_iterations > 0 && rules.replay_size > 0;
  return allows(Trait::lambda, keeps_traces(job)) && allows(Trait::average, rules.average) &&
         allows(Trait::behaviour, job.dynamics.behaviour_row >= 0) && allows(Trait::network, rules.hidden > 0) &&
         allows(Trait::replay, rules.replay > 0) && allows(Trait::target_period, rules.target_period > 0) &&
         (refits || !has_trait(job.algorithm, Trait::batch)) &&
         (job.first_weights.empty() || std::ssize(job.first_weights) == ParameterShape(job).size());
}

template <class Backend>
class LearnPipeline final : public LearnEngine {
 public:
  LearnPipeline(Backend& backend, const LearnJob& job, WavePlan plan, bool dry_run, FastSteps fast_steps = nullptr)
      : backend_(backend),
        job_(job),
        needs_(job),
        fast_steps_(std::move(fast_steps)),
        capacity_(plan.settings * plan.agents),
        memory_(dry_run),
        view_(make_view()),
        start_{memory_.copy_of(backend, in_engine_order(job, job.first_weights)),
               needs_.second == SecondWeights::start_as_copy, needs_.sums_equations, needs_.keeps_inverse},
        measure_(make_measure()),
        reported_(view_.arrays),
        values_(memory_.template rows<double>(capacity_, job.rules.hidden > 0 ? measure_.count : 0)),
        readings_(memory_.template array<LearnerReading>(capacity_)),
        unfinished_(memory_.template array<Uint64>(1)),
        point_tallies_(memory_.template array<PointTally>(std::ssize(job.points) * plan.settings)),
        weight_tallies_(memory_.template rows<RunningVariance>(plan.settings, view_.shape.size())),
        value_tallies_(memory_.template rows<RunningVariance>(plan.settings, values_.stride)) {
    assert(is_within_traits(job));
    if (needs_.reports_second && !dry_run) reported_.data += view_.layout.second;
    if ((needs_.sums_equations && !needs_.keeps_inverse) || needs_.reports_average || job.rules.average)
      reported_ = memory_.template rows<double>(capacity_, view_.shape.size());
    if (needs_.sums_equations) {
      equations_ = memory_.template rows<double>(capacity_, square<Int64>(job.features.columns));
      solver_.emplace(backend, memory_, job.features.columns, capacity_);
    }
    if (is_batch()) refit_ = RefitArrays(memory_, job, capacity_);
    // On the CPU the host's own solver is faster.
    if (!Backend::reads_host_memory && !job.policy_dynamics.starts.empty())
      greedy_.emplace(backend, memory_, job, view_.world, capacity_);
  }

  [[nodiscard]] Int64 bytes() const { return memory_.bytes(); }
  [[nodiscard]] bool evaluates_greedy() const override { return greedy_.has_value(); }

  WaveTallies run(Wave wave, const WaveObserver& observer) override {
    assert(wave.learners() <= capacity_);
    backend_.make_current();
    backend_.zero(view_.arrays.data, wave.learners() * view_.arrays.stride);
    backend_.zero(readings_, wave.learners());
    if (view_.traced_rows.data != nullptr)
      backend_.zero(view_.traced_rows.data, wave.learners() * view_.traced_rows.stride);
    start_learners(backend_, view_, wave, start_);
    const int points = static_cast<int>(job_.points.size());
    for (int point = 0; point < points; ++point) {
      if (point > 0 && is_least_squares(job_.algorithm)) revive_learners(backend_, view_, wave.learners(), readings_);
      run_between(wave, point == 0 ? 0 : job_.points[point - 1], job_.points[point], observer);
      report_weights(wave);
      with_model(job_, view_, [&](auto model) {
        measure_learners(backend_, view_, model, wave, measure_, reported_, readings_, values_);
      });
      tally_readings(backend_, wave, readings_, point_tallies_ + Int64{point} * wave.settings);
      show_learners(wave, point, observer);
      judge_learners(wave, point, observer);
      observer.after_point(point);
    }
    return final_tallies(wave);
  }

 private:
  template <class Vector>
  const typename Vector::value_type* share(const Vector& values) {
    return memory_.share(backend_, values);
  }

  LearnView make_view() {
    const Dynamics& dynamics = job_.dynamics;
    const FeatureTable& features = job_.features;
    const ParameterShape shape(job_);
    const Layout layout = lay_out_learner(job_);
    const Int64 stride = round_up<Int64>(layout.size, feature_padding);
    constexpr int read_past_end = 16;  // by SIMD loads of a state's actions
    const bool lists_traces = keeps_traces(job_) && features.kind != FeatureKind::dense;
    return {job_.algorithm,
            job_.rules,
            {dynamics.states, static_cast<int>(dynamics.starts.size()), share(dynamics.starts), dynamics.iid_row,
             share(dynamics.rows), share(dynamics.slots), share(dynamics.first_pair), share(dynamics.action),
             dynamics.start_row, dynamics.behaviour_row},
            {features.columns, features.stride(), features.copies, ones_in_each_row(features),
             share(features.first_entry), share(features.column), share(features.values)},
            shape,
            layout,
            share(job_.settings),
            share(job_.true_values),
            share(job_.ridge),
            needs_.memory,
            memory_.template array<LearnerState>(capacity_),
            {memory_.template array<double>(capacity_ * stride + read_past_end), stride},
            memory_.template rows<int>(capacity_, lists_traces ? TracedRows::storage(shape.rows) : 0),
            memory_.template rows<Experience>(capacity_, needs_.memory)};
  }

  ErrorMeasure make_measure() {
    const BellmanError& form = job_.bellman_error;
    return {share(job_.probes),
            static_cast<int>(job_.probes.size()),
            share(job_.fixed_points),
            job_.sq_error_floor,
            job_.divergence_limit,
            {static_cast<int>(form.target.size()), form.agents, share(form.first_entry), share(form.column),
             share(form.values), share(form.target)}};
  }

  [[nodiscard]] bool is_batch() const { return has_trait(job_.algorithm, Trait::batch); }

  // From one reading of the clock to a later one.
  void run_between(Wave wave, Int64 reading, Int64 last, const WaveObserver& observer) {
    const Int64 period = job_.rules.batch_period;
    while (reading < last) {
      reading = is_batch() ? smaller(last, (reading / period + 1) * period) : last;
      const Stretch stretch{wave, reading, steps_per_launch(wave), unfinished_};
      repeat_while_unfinished(observer, INT64_MAX, [&](Int64) {
        if (!fast_steps_ || !fast_steps_(job_, view_, stretch)) advance_learners(backend_, job_, view_, stretch);
      });
      if (is_batch() && (reading % period == 0 || reading == job_.points.back())) refit(wave, observer);
    }
  }

  // launch(round) adds the learners that need another round to unfinished_.
  template <class Launch>
  void repeat_while_unfinished(const WaveObserver& observer, Int64 most_rounds, Launch launch) {
    Uint64 unfinished = 1;
    for (Int64 round = 0; round < most_rounds && unfinished > 0; ++round) {
      observer.between_launches();
      backend_.zero(unfinished_, 1);
      launch(round);
      backend_.download(unfinished_, 1, &unfinished);
    }
  }

  void refit(Wave wave, const WaveObserver& observer) {
    with_kernel_types(job_, view_, [&]<Algorithm A, class Model>(AlgorithmConstant<A>, Model model) {
      if constexpr (rule_has<A, Trait::batch>) {
        group_transitions(backend_, view_, model, wave.learners(), refit_);
        repeat_while_unfinished(observer, job_.rules.batch_iterations, [&](Int64 round) {
          iterate_refit<A>(backend_, view_, model, wave.learners(), refit_, round == 0, unfinished_);
        });
      }
    });
  }

  // Aims at some 50 ms on a modest GPU, whether its latency or its throughput is the limit: a display's watchdog
  // allows two seconds. A pause changes the rounding of a lazy trace, so on the CPU it must not depend on the wave.
  [[nodiscard]] int steps_per_launch(Wave wave) const {
    const FeatureTable& features = job_.features;
    const Int64 per_row = larger<Int64>(1, std::ssize(features.values) / features.rows);
    Int64 work = per_row * larger(1, round_up(job_.rules.hidden, 32)) * (1 + job_.rules.replay);
    if (learns_control(job_.algorithm)) work *= 2 * Int64{job_.dynamics.most_actions};
    if (keeps_traces(job_)) {
      const double decay = job_.rules.gamma * largest_lambda(job_);
      const double lifetime = smaller(job_.episode_length, 100 / (1 - decay));
      work += static_cast<Int64>(smaller<double>(view_.shape.size(), lifetime * static_cast<double>(work)));
    }
    if (needs_.second != SecondWeights::none) work *= 3;
    if (job_.rules.target_period > 0) work += view_.shape.size() / job_.rules.target_period;
    if (has_trait(job_.algorithm, Trait::needs_ends))
      work += static_cast<Int64>(40 * (job_.rules.iid ? 4 * job_.episode_length : 32));  // reading ahead
    if (needs_.sums_equations) work += view_.layout.size;
    const Int64 side_by_side =
        larger(Backend::has_watchdog ? wave.learners() : 0, features.kind == FeatureKind::dense ? 256 : 4096);
    return static_cast<int>(larger<Int64>(1, Int64{4'000'000'000} / side_by_side / (work + 40)));
  }

  void report_weights(Wave wave) {
    if (job_.rules.average) average_weights(backend_, view_, wave.learners(), reported_);
    if (needs_.reports_average) average_with_second(backend_, view_, wave.learners(), reported_);
    if (!solver_) return;
    if (needs_.keeps_inverse) {
      backend_.zero(unfinished_, 1);
      refine_solutions(backend_, view_, wave.learners(), unfinished_);
      if (to_host(backend_, unfinished_, 1)[0] == 0) return;
    }
    copy_equations(backend_, view_, wave.learners(), equations_, reported_);
    solver_->solve(wave.learners(), equations_, reported_);
    if (needs_.keeps_inverse) invert_matrices(backend_, view_, wave.learners());
  }

  WaveTallies final_tallies(Wave wave) {
    const auto tally = [&](Rows<double> rows, Rows<RunningVariance> tallies) {
      if (tallies.stride > 0) tally_columns(backend_, view_, wave, rows, tallies);
      return to_host(backend_, tallies.data, wave.settings * tallies.stride);
    };
    WaveTallies tallies;
    tallies.points = to_host(backend_, point_tallies_, std::ssize(job_.points) * wave.settings);
    tallies.weights = in_host_order(job_, tally(reported_, weight_tallies_));
    tallies.values = tally(values_, value_tallies_);
    for (const LearnerReading& last : to_host(backend_, readings_, wave.learners()))
      tallies.scores.push_back({last.rmse, last.rmse_run(), last.episode_cost, last.episode_cost_run()});
    return tallies;
  }

  void judge_learners(Wave wave, int point, const WaveObserver& observer) {
    if constexpr (!Backend::reads_host_memory) {
      if (!greedy_) return;
      if (point == 0) greedy_->forget();  // what an interrupted wave left
      with_model(job_, view_, [&](auto model) { greedy_->add(view_, model, reported_, wave, point, observer); });
      if (point + 1 == std::ssize(job_.points)) greedy_->flush(observer);
    }
  }

  void show_learners(Wave wave, int point, const WaveObserver& observer) {
    const Int64 watched = observer.watched_agents(point);
    if (watched <= wave.first_agent) return;
    const std::vector<LearnerReading> readings = to_host(backend_, readings_, wave.learners());
    const int size = view_.shape.size();
    const Int64 stride = reported_.stride;
    const bool with_visits = job_.rules.counts_visits && point + 1 == std::ssize(job_.points);
    const int shown = static_cast<int>(smaller<Int64>(wave.agents, watched - wave.first_agent));
    // A copy from a GPU costs a wait, so learners come in groups.
    const int group =
        Backend::reads_host_memory ? 1 : static_cast<int>(larger<Int64>(1, (1 << 22) / view_.arrays.stride));
    for (int setting = 0; setting < wave.settings; ++setting) {
      for (int done = 0; done < shown; done += group) {
        const int first = setting * wave.agents + done;
        const int count = smaller(group, shown - done);
        const std::vector<double> weights = to_host(backend_, reported_[first], (count - 1) * stride + size);
        const std::vector<double> visits = to_host(backend_, view_.arrays[first] + view_.layout.visits,
                                                   with_visits ? (count - 1) * view_.arrays.stride + size : 0);
        std::vector<LearnerSnapshot> snapshots;
        for (int k = 0; k < count; ++k) {
          if (std::isnan(readings[first + k].rmse)) continue;
          const auto row = [&](const std::vector<double>& rows, Int64 step) {
            return rows.empty() ? rows : std::vector(rows.begin() + k * step, rows.begin() + k * step + size);
          };
          snapshots.push_back({wave.setting_of(first + k), wave.agent_of(first + k),
                               in_host_order(job_, row(weights, stride)), row(visits, view_.arrays.stride)});
        }
        observer.watch(point, snapshots);
      }
    }
  }

  Backend& backend_;
  const LearnJob& job_;
  RuleNeeds needs_;
  FastSteps fast_steps_;
  int capacity_;
  Memory<Backend> memory_;
  LearnView view_;
  StartingPoint start_;
  ErrorMeasure measure_;
  Rows<double> reported_;  // the weights, the second ones, an average, or LSTD's solution
  Rows<double> values_;    // a network's, at the probes
  LearnerReading* readings_;
  Uint64* unfinished_;
  PointTally* point_tallies_;
  Rows<RunningVariance> weight_tallies_;
  Rows<RunningVariance> value_tallies_;
  Rows<double> equations_;
  std::optional<typename Backend::SquareSolver> solver_;
  RefitArrays refit_;
  std::optional<GreedyValues<Backend>> greedy_;
};

}  // namespace qflip
