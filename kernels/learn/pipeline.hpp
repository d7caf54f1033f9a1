// The learning engine, written once over a back end's primitives.
#pragma once

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "kernels/learn/launches.hpp"

namespace qflip {

// A loop, because nvcc 12.0 rejects std::ranges::max with a projection.
inline double largest_lambda(const LearnJob& job) {
  double largest = 0;
  for (const LearnerSetting& setting : job.settings) largest = larger(largest, setting.lambda);
  return largest;
}

inline bool keeps_traces(const LearnJob& job) { return largest_lambda(job) > 0; }

inline Layout lay_out_learner(const LearnJob& job) {
  const int size = ParameterShape(job).size();
  const bool least_squares = is_least_squares(job.algorithm);
  Layout layout{.trace = size};
  layout.lag = layout.trace + (least_squares || keeps_traces(job) ? size : 0);
  layout.visits = layout.lag + (job.rules.average ? size : 0);
  layout.work = layout.visits + (job.rules.counts_visits ? size : 0);
  layout.size =
      layout.work + (least_squares ? LeastSquaresArrays::storage(job.algorithm, size) : 2 * Int64{job.rules.hidden});
  return layout;
}

inline int ones_in_each_row(const FeatureTable& features) {
  if (features.kind != FeatureKind::sparse || std::ranges::any_of(features.values, [](double x) { return x != 1; }))
    return 0;
  const int ones = features.first_entry[1];
  const auto differs = [ones](int first, int next) { return next - first != ones; };
  return std::ranges::adjacent_find(features.first_entry, differs) == features.first_entry.end() ? ones : 0;
}

// The host takes copies one after another, and SparseModel keeps each feature's together.
template <class T>
std::vector<T> in_host_order(const FeatureTable& features, std::vector<T> parameters) {
  if (features.kind != FeatureKind::sparse || features.copies == 0) return parameters;
  std::vector<T> ordered;
  ordered.reserve(parameters.size());
  for (Int64 first = 0; first < std::ssize(parameters); first += Int64{features.copies} * features.columns) {
    for (int copy = 0; copy < features.copies; ++copy) {
      for (Int64 j = 0; j < features.columns; ++j) ordered.push_back(parameters[first + j * features.copies + copy]);
    }
  }
  return ordered;
}

// Stands in for advance_learners. Returns false, having done nothing, for a wave that it does not serve.
using FastSteps = bool (*)(const LearnJob&, const LearnView&, Wave, Int64 target, int budget, Uint64* unfinished);

template <class Backend>
class LearnPipeline final : public LearnEngine {
 public:
  LearnPipeline(Backend& backend, const LearnJob& job, WavePlan plan, bool dry_run, FastSteps fast_steps = nullptr)
      : backend_(backend),
        job_(job),
        fast_steps_(fast_steps),
        capacity_(plan.settings * plan.agents),
        memory_(dry_run),
        view_(make_view()),
        measure_{share(job.probes), static_cast<int>(job.probes.size()), share(job.fixed_points), job.sq_error_floor,
                 job.divergence_limit},
        reported_(view_.arrays),
        readings_(memory_.template array<LearnerReading>(capacity_)),
        unfinished_(memory_.template array<Uint64>(1)),
        point_tallies_(memory_.template array<PointTally>(std::ssize(job.points) * plan.settings)),
        weight_tallies_(memory_.template rows<RunningVariance>(plan.settings, view_.shape.size())) {
    if (job.algorithm == Algorithm::lstd || job.rules.average)
      reported_ = memory_.template rows<double>(capacity_, view_.shape.size());
    if (is_least_squares(job.algorithm)) {
      equations_ = memory_.template rows<double>(capacity_, square<Int64>(job.features.columns));
      solver_.emplace(backend, memory_, job.features.columns, capacity_);
    }
  }

  [[nodiscard]] Int64 bytes() const { return memory_.bytes(); }

  WaveTallies run(Wave wave, const WaveObserver& observer) override {
    if (job_.algorithm > Algorithm::residual_q) throw std::runtime_error("this rule has no kernel yet");
    backend_.make_current();
    backend_.zero(view_.arrays.data, wave.learners() * view_.arrays.stride);
    if (view_.traced_rows.data != nullptr)
      backend_.zero(view_.traced_rows.data, wave.learners() * view_.traced_rows.stride);
    start_learners(backend_, view_, wave);
    const int points = static_cast<int>(job_.points.size());
    for (int point = 0; point < points; ++point) {
      with_model([&](auto model) {
        for (Uint64 unfinished = 1; unfinished > 0; backend_.download(unfinished_, 1, &unfinished)) {
          observer.between_launches();
          backend_.zero(unfinished_, 1);
          advance(model, wave, job_.points[point]);
        }
        report_weights(wave);
        measure_learners(backend_, view_, model, wave, measure_, reported_, readings_);
      });
      tally_readings(backend_, wave, readings_, point_tallies_ + Int64{point} * wave.settings);
      show_learners(wave, point, observer);
      observer.after_point(point);
    }
    tally_weights(backend_, view_, wave, reported_, weight_tallies_);
    return {
        to_host(backend_, point_tallies_, Int64{points} * wave.settings),
        in_host_order(job_.features, to_host(backend_, weight_tallies_.data, wave.settings * weight_tallies_.stride))};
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
            memory_.template array<LearnerState>(capacity_),
            {memory_.template array<double>(capacity_ * stride + read_past_end), stride},
            memory_.template rows<int>(capacity_, lists_traces ? TracedRows::storage(shape.rows) : 0),
            memory_.template rows<StoredTransition>(capacity_, job_.rules.replay_size)};
  }

  // LSTD and networks take a table as sparse features.
  template <class Use>
  void with_model(Use use) {
    const auto with_input = [&]<class Input>(Input input) {
      if (job_.rules.hidden > 0) return use(NetworkModel<Input>{input, job_.rules.hidden});
      use(input);
    };
    switch (job_.features.kind) {
      case FeatureKind::tabular: return use(TabularModel{});
      case FeatureKind::sparse: return with_input(SparseModel{{}, view_.features});
      case FeatureKind::dense: return with_input(DenseModel{view_.features});
    }
  }

  template <class Model>
  void advance(Model model, Wave wave, Int64 target) {
    const int budget = steps_per_launch(wave);
    if (fast_steps_ != nullptr && fast_steps_(job_, view_, wave, target, budget, unfinished_)) return;
    if constexpr (!is_network<Model>) {
      if (learns_control(job_.algorithm)) {
        return advance_learners<Control, Model::cooperative>(backend_, view_, model, wave, target, budget, unfinished_);
      }
      if constexpr (!std::is_same_v<Model, TabularModel>) {
        if (is_least_squares(job_.algorithm)) {
          return advance_learners<LeastSquaresTd, true>(backend_, view_, model, wave, target, budget, unfinished_);
        }
      }
    }
    advance_learners<Prediction, Model::cooperative>(backend_, view_, model, wave, target, budget, unfinished_);
  }

  // Aims at some 50 ms on a modest GPU, whether its latency or its throughput is the limit: a display's watchdog
  // allows two seconds.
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
    if (job_.algorithm == Algorithm::mc)
      work += static_cast<Int64>(40 * (job_.rules.iid ? 4 * job_.episode_length : 32));  // reading ahead
    if (is_least_squares(job_.algorithm)) work += view_.layout.size;
    const Int64 side_by_side = larger(wave.learners(), features.kind == FeatureKind::dense ? 256 : 4096);
    return static_cast<int>(larger<Int64>(1, Int64{4'000'000'000} / side_by_side / (work + 40)));
  }

  void report_weights(Wave wave) {
    if (job_.rules.average) average_weights(backend_, view_, wave.learners(), reported_);
    if (!solver_) return;
    const bool recursive = job_.algorithm == Algorithm::rlstd;
    if (recursive) {
      backend_.zero(unfinished_, 1);
      refine_solutions(backend_, view_, wave.learners(), unfinished_);
      if (to_host(backend_, unfinished_, 1)[0] == 0) return;
    }
    copy_equations(backend_, view_, wave.learners(), equations_, reported_);
    solver_->solve(wave.learners(), equations_, reported_);
    if (recursive) invert_matrices(backend_, view_, wave.learners());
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
                               in_host_order(job_.features, row(weights, stride)), row(visits, view_.arrays.stride)});
        }
        observer.watch(point, snapshots);
      }
    }
  }

  Backend& backend_;
  const LearnJob& job_;
  FastSteps fast_steps_;
  int capacity_;
  Memory<Backend> memory_;
  LearnView view_;
  ErrorMeasure measure_;
  Rows<double> reported_;  // the weights, their average, or LSTD's solution
  LearnerReading* readings_;
  Uint64* unfinished_;
  PointTally* point_tallies_;
  Rows<RunningVariance> weight_tallies_;
  Rows<double> equations_;
  std::optional<typename Backend::SquareSolver> solver_;
};

}  // namespace qflip
