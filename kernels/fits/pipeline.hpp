// The general fit engine, written once over a back end's primitives: draw the features, form ΦᵀWΦ, solve, and refine.
// Gaussian features are far worse conditioned than a sweep's bases, so all of it is float64.
#pragma once

#include "kernels/fits/centres.hpp"
#include "kernels/fits/normal_equations.hpp"
#include "kernels/parallel/launch.hpp"
#include "kernels/random/distributions.hpp"

namespace qflip {

template <class Backend>
void multiply_factors(Backend& backend, WeightedBatch batch, Rows<const double> factors,
                      std::array<int, track_axes> first_factor, Rows<Centre> centres) {
  backend.launch({batch.problems, batch.stride, batch.columns}, [=] QFLIP_KERNEL(auto& team, int trial, int j) {
    std::array<int, track_axes> own = centres[trial][j].levels;
    for (int axis = 0; axis < track_axes; ++axis) own[axis] += first_factor[axis];
    team.for_each(batch.stride, [=, shape = batch.column(trial, j)](int row) {
      const double value =
          (factors[own[0]][row] * factors[own[1]][row]) * (factors[own[2]][row] * factors[own[3]][row]);
      shape[row] = value > 1e-148 ? value : 0.0;  // as gaussian_of does
    });
  });
}

template <class Backend>
void look_up_grams(Backend& backend, WeightedBatch batch, Rows<const double> sums, std::array<int, track_axes> steps,
                   Rows<const double> separations, Rows<Centre> centres, Rows<double> grams) {
  backend.launch({batch.problems, batch.columns, batch.columns}, [=] QFLIP_KERNEL(auto& team, int trial, int i) {
    const std::array<int, track_axes> own = centres[trial][i].levels;
    const double* table = sums[batch.table_of(trial)];
    double* row = grams[trial] + Int64{i} * batch.gram_stride() + i;
    team.for_each(batch.columns - i, [=, others = centres[trial] + i](int k) {
      double factor = 1;
      int midpoint = 0;
      for (int axis = 0; axis < track_axes; ++axis) {
        factor *= separations[axis][std::abs(own[axis] - others[k].levels[axis])];
        midpoint += (own[axis] + others[k].levels[axis]) * steps[axis];
      }
      row[k] = factor * table[midpoint];
    });
  });
}

template <class Backend>
void draw_gaussians(Backend& backend, WeightedBatch batch, const std::array<int, 2>* ids, double width,
                    Rows<Centre> centres) {
  backend.launch({batch.problems, batch.stride, batch.columns}, [=] QFLIP_KERNEL(auto& team, int trial, int j) {
    const Centre centre = centres[trial][j];
    team.for_each(batch.stride, [=, shape = batch.column(trial, j)](int row) {
      const double value = gaussian_of(square((ids[row][0] - centre.state) / width));
      shape[row] = ids[row][1] == centre.action ? value : 0.0;
    });
  });
}

// Their scale does not change the fit.
template <class Backend>
void draw_normal_features(Backend& backend, WeightedBatch batch, Uint64 seed, Int64 first_trial) {
  backend.launch({batch.problems, batch.stride, batch.columns}, [=] QFLIP_KERNEL(auto& team, int trial, int j) {
    const RandomStream stream(seed, Purpose::features, first_trial + trial);
    team.for_each_random(stream, Int64{j} << 32, round_up(batch.stride, random_tile),
                         [shape = batch.column(trial, j), rows = batch.stride](Int64 row, const RandomBlock& bits) {
                           const double normal = normal_doubles(bits)[0];
                           if (row < rows) shape[row] = normal;
                         });
  });
}

struct FitView {
  int actions;
  const double* mixing;
  const double* group_overlaps;  // mixingᵀ·mixing
  Rows<const double> targets;
  const TableScale* scales;
  double rounding;
  Rows<const double> noise;
  Rows<Centre> centres;  // null for one group
  Rows<double> grams;
  Rows<double> small_vectors;  // of the Gram matrix's stride
  Rows<double> by_group;
  Rows<double> fits;
  Rows<double> errors_by_group;
  Rows<double> errors;
  int* solved;
};

// One trial's products with Φ and Φᵀ, through a vector for each group. A thread keeps to its own rows.
template <class Team>
struct FactoredFeatures {
  Team& team;
  const WeightedBatch& batch;
  const FitView& view;
  int trial;

  [[nodiscard]] QFLIP_KERNEL int group(int j) const {
    return view.centres.data == nullptr ? 0 : view.centres[trial][j].group;
  }
  [[nodiscard]] QFLIP_KERNEL Rows<double> groups() const { return {view.by_group[trial], batch.stride}; }
  [[nodiscard]] QFLIP_KERNEL Rows<double> fit() const { return {view.fits[trial], batch.stride}; }

  QFLIP_KERNEL void clear(Rows<double> vectors) const {
    for (int k = 0; k < view.actions; ++k)
      team.for_each(batch.stride, [values = vectors[k]](int row) { values[row] = 0; });
  }

  // target = Σ weight(k)·vectors[k], in one pass for a track's nine.
  template <class Weight>
  QFLIP_KERNEL void mix(double* target, Rows<double> vectors, Weight weight) const {
    if (view.actions == 1)
      return team.for_each(batch.stride, [=, only = weight(0)](int row) { target[row] = only * vectors[0][row]; });
    std::array<double, track_groups> weights;
    for (int k = 0; k < track_groups; ++k) weights[k] = weight(k);
    team.for_each(batch.stride, [=](int row) {
      double sum = 0;
      for (int k = 0; k < track_groups; ++k) sum = multiply_add(weights[k], vectors[k][row], sum);
      target[row] = sum;
    });
  }

  QFLIP_KERNEL void mix_groups(Rows<double> by_action, Rows<double> by_group) const {
    for (int action = 0; action < view.actions; ++action)
      mix(by_action[action], by_group, [&](int g) { return view.mixing[action * view.actions + g]; });
  }

  QFLIP_KERNEL void predict(const double* solution) const {
    clear(groups());
    for (int j = 0; j < batch.columns; ++j)
      team.add_multiple(batch.stride, groups()[group(j)], solution[j], batch.column(trial, j));
    mix_groups(fit(), groups());
  }

  // Also writes the fit's errors, |Φ|·weight_errors, in the same pass over Φ.
  QFLIP_KERNEL void predict(const double* solution, const double* weight_errors) const {
    const Rows<double> group_errors{view.errors_by_group[trial], batch.stride};
    clear(groups());
    clear(group_errors);
    for (int j = 0; j < batch.columns; ++j) {
      team.for_each(batch.stride, [shape = batch.column(trial, j), weight = solution[j], error = weight_errors[j],
                                   values = groups()[group(j)], errors = group_errors[group(j)]](int row) {
        const double feature = shape[row];
        const double value_so_far = values[row];
        errors[row] = multiply_add(error, std::abs(feature), errors[row]);
        values[row] = multiply_add(weight, feature, value_so_far);
      });
    }
    mix_groups(fit(), groups());
    mix_groups({view.errors[trial], batch.stride}, group_errors);
  }

  // Writes ΦᵀW(target − fit). Destroys the fit.
  QFLIP_KERNEL void find_gradient(double* gradient) const {
    const double* weights = batch.weights[batch.table_of(trial)];
    for (int action = 0; action < view.actions; ++action) {
      const double* target = view.targets[batch.table_of(trial)] + Int64{action} * batch.stride;
      double* residual = fit()[action];
      team.for_each(batch.stride, [=](int row) { residual[row] = weights[row] * (target[row] - residual[row]); });
    }
    for (int g = 0; g < view.actions; ++g)
      mix(groups()[g], fit(), [&](int action) { return view.mixing[action * view.actions + g]; });
    for (int j = 0; j < batch.columns; ++j) {
      const double sum = team.dot(batch.stride, batch.column(trial, j), groups()[group(j)]);
      if (team.leads()) gradient[j] = sum;
    }
    team.sync();
  }
};

// Each round of refinement shrinks the error by about the condition number times 2⁻⁵³.
template <class Backend>
void solve_fits(Backend& backend, WeightedBatch batch, FitView view) {
  backend.launch({batch.problems, larger(batch.columns, batch.stride / 8)},
                 [=] QFLIP_KERNEL(auto& team, int trial, int) {
                   constexpr double worst_condition = 1e13;
                   constexpr double tolerance = 1e-9;
                   const FactoredFeatures<std::remove_reference_t<decltype(team)>> features{team, batch, view, trial};
                   const Rows<double> gram{view.grams[trial], batch.gram_stride()};
                   const Rows<double> vectors{view.small_vectors[trial], gram.stride};
                   const NormalEquations equations(gram.data, vectors[2], batch.columns, batch.gram_stride());
                   const double condition = equations.factor(team, [&](int i, int j) {
                     return gram[i][j] * view.group_overlaps[features.group(i) * view.actions + features.group(j)];
                   });

                   const TableScale scale = view.scales[batch.table_of(trial)];
                   const double shrinkage = smaller(1.0, condition * 1e-15);
                   // An unrefined solution stands only if it is within the errors that decide its ties.
                   const int least_rounds = shrinkage <= 10 * view.rounding ? 1 : 2;
                   bool solved = false;
                   team.for_each(batch.columns, [&](int j) { vectors[0][j] = 0; });
                   features.clear(features.fit());
                   for (int round = 1; condition < worst_condition && round <= 8 && !solved; ++round) {
                     if (round > 1) features.predict(vectors[0]);
                     features.find_gradient(vectors[1]);
                     const double sq_step = equations.add_solution(team, vectors[1], vectors[0], scale.unit);
                     solved = round >= least_rounds && sq_step * square(shrinkage) <= square(tolerance) * scale.sq_norm;
                   }
                   if (solved) {
                     team.for_each(batch.columns, [&](int j) {
                       const double noise = view.noise[batch.table_of(trial)][j % view.noise.stride];
                       vectors[1][j] = view.rounding * std::abs(vectors[0][j]) + noise * equations.scale(j);
                     });
                     team.sync();
                     features.predict(vectors[0], vectors[1]);
                   }
                   if (team.leads()) view.solved[trial] = solved ? 1 : 0;
                 });
}

template <class Backend>
class FitPipeline final : public FitEngine {
 public:
  FitPipeline(Backend& backend, const FitJob& job, int capacity, bool dry_run = false)
      : backend_(backend),
        job_(job),
        memory_(dry_run),
        factors_{memory_.share(backend, job.factors), job.stride()},
        midpoint_sums_{memory_.share(backend, job.midpoint_sums),
                       std::ssize(job.midpoint_sums) / larger(job.tables, 1)},
        separations_{memory_.share(backend, job.separations), std::ssize(job.separations) / track_axes},
        ids_(memory_.share(backend, job.ids)),
        cells_(job.cells.empty() ? nullptr : memory_.share(backend, job.cells)),
        places_(memory_.template rows<Int64>(capacity, job.grid.picks)),
        batch_{memory_.template rows<double>(capacity, Int64{job.stride()} * job.columns),
               {memory_.share(backend, job.weights), job.stride()},
               0,
               job.tables,
               job.stride(),
               job.columns,
               capacity},
        gram_(backend, memory_, batch_) {
    std::vector<double> overlaps(job.mixing.size());
    for (int k = 0; k < job.actions * job.actions * job.actions; ++k) {
      const double* row = &job.mixing[k / overlaps.size() * job.actions];
      overlaps[k % overlaps.size()] += row[k / job.actions % job.actions] * row[k % job.actions];
    }
    const Int64 table_size = Int64{job.actions} * job.stride();
    view_ = {job.actions,
             memory_.share(backend, job.mixing),
             memory_.copy_of(backend, overlaps),
             {memory_.share(backend, job.targets), table_size},
             memory_.share(backend, job.scales),
             job.rounding,
             {memory_.share(backend, job.noise), job.grid.copies},
             memory_.template rows<Centre>(capacity, job.gaussians ? job.columns : 0),
             memory_.template rows<double>(capacity, square<Int64>(batch_.gram_stride())),
             memory_.template rows<double>(capacity, (2 + NormalEquations::vector_count) * Int64{batch_.gram_stride()}),
             memory_.template rows<double>(capacity, table_size),
             memory_.template rows<double>(capacity, table_size),
             memory_.template rows<double>(capacity, table_size),
             memory_.template rows<double>(capacity, table_size),
             memory_.template array<int>(capacity)};
  }

  [[nodiscard]] Int64 bytes() const { return memory_.bytes(); }

  [[nodiscard]] const WeightedBatch& batch() const { return batch_; }
  [[nodiscard]] const FitView& view() const { return view_; }

  FitBatch run(Int64 first_trial, int trials, bool /*keeps_fits*/) override {
    fit(first_trial, trials);
    FitBatch batch;
    for (const int solved : to_host(backend_, view_.solved, trials))
      batch.outcomes.push_back(FitOutcome{.stage = solved != 0 ? FitStage::fitted : FitStage::unsolved});
    fetch_fits(batch);
    return batch;
  }

  // Leaves the fits on the device.
  void fit(Int64 first_trial, int trials) {
    backend_.make_current();
    batch_.problems = trials;
    batch_.first_table = static_cast<int>(first_trial % job_.tables);
    if (job_.gaussians)
      draw_centres(backend_, job_.grid, cells_, job_.seed, first_trial, trials, places_, view_.centres);
    if (!job_.gaussians) {
      draw_normal_features(backend_, batch_, job_.seed, first_trial);
    } else if (job_.factors.empty()) {
      draw_gaussians(backend_, batch_, ids_, job_.width, view_.centres);
    } else {
      multiply_factors(backend_, batch_, factors_, job_.first_factor, view_.centres);
    }
    if (job_.midpoint_sums.empty()) {
      gram_.form(batch_, view_.grams);
    } else {
      look_up_grams(backend_, batch_, midpoint_sums_, job_.midpoint_steps, separations_, view_.centres, view_.grams);
    }
    solve_fits(backend_, batch_, view_);
  }

  void fetch_fits(FitBatch& batch) {
    batch.fits = to_host(backend_, view_.fits.data, batch_.problems * view_.fits.stride);
    batch.errors = to_host(backend_, view_.errors.data, batch_.problems * view_.errors.stride);
  }

 private:
  Backend& backend_;
  const FitJob& job_;
  Memory<Backend> memory_;
  Rows<const double> factors_;
  Rows<const double> midpoint_sums_;
  Rows<const double> separations_;
  const std::array<int, 2>* ids_;
  const int* cells_;
  Rows<Int64> places_;
  WeightedBatch batch_;
  typename Backend::WeightedGram gram_;
  FitView view_{};
};

}  // namespace qflip
