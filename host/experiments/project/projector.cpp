#include "host/experiments/project/projector.hpp"

#include "host/experiments/project/damage_tally.hpp"
#include "host/experiments/project/random_fits.hpp"
#include "host/model/features/features.hpp"
#include "host/runs/self_check.hpp"

namespace qflip {
namespace {

Int64 trials_of(const FeatureSpec& spec, Int64 tables, const ProjectSettings& settings) {
  return spec.is_random() ? settings.trials : tables;
}

// A fixed family's size is known only once it is built, so it counts as this many dense columns.
constexpr Int64 assumed_columns = 2000;

double fit_cost(const Mdp& mdp, const FeatureSpec& spec) {
  return 500 + mdp.pairs() * (spec.is_random() ? 20 + spec.count("d", 1, most_weights) / 2.0 : assumed_columns);
}

// What the workers on one family share.
struct Fitter {
  std::optional<RandomFits> random;
  std::shared_ptr<const FeatureTable> fixed;
};

// A task for each family. A GPU has one engine, and all the threads share what it leaves undone of each batch. On the
// CPU each thread does both.
class ProjectWork final : public Workload {
 public:
  ProjectWork(const Mdp& mdp, const std::vector<QTable>& tables, const std::vector<FeatureSpec>& specs,
              const ProjectSettings& settings, const Executor& executor)
      : mdp_(mdp),
        tables_(tables),
        specs_(specs),
        settings_(settings),
        device_(executor.device),
        threads_(device_.info().is_gpu ? executor.threads : 1),
        engines_(specs.size()),
        fitters_(specs.size()),
        families_(specs.size()) {
    for (const QTable& table : tables) meters_.emplace_back(mdp, table, settings.regret_threshold);
    for (Int64 task = 0; task < std::ssize(specs); ++task) {
      const Int64 trials = trials_of(specs[task], std::ssize(tables), settings);
      BatchPlan plan{threads_, 16 * std::min<Int64>(mdp.pairs() * assumed_columns, most_feature_entries)};
      if (uses_engine(task)) {
        const RandomFits fits(mdp, tables, specs[task], settings.seed, settings.regret_threshold);
        engines_[task] = &choose_engine(executor, "fits", device_.fit_engines, fits.job(), executor.self_checks.fits);
        plan = engines_[task]->plan(fits.job(), divide_up<Int64>(trials, executor.ranks.count()));
        require_memory(executor, plan.bytes, "one fit", "use fewer features");
      }
      tasks.push_back({trials, fit_cost(mdp, specs[task]), plan});
    }
  }

  Worker open(Int64 task) override {
    const std::shared_ptr<const Fitter> fitter = fitter_for(task);
    const int capacity = tasks[task].plan.capacity;
    const std::shared_ptr engine =
        uses_engine(task) ? engines_[task]->open(fitter->random->job(), {capacity}) : nullptr;
    return [=, this](Chunk chunk, auto& report) {
      const std::optional<RandomFits>& random = fitter->random;
      const FeatureTable* fixed = fitter->fixed.get();
      FamilyTally tally{random ? random->job().columns : Int64{fixed->blocks()} * fixed->columns};
      for (Int64 first = chunk.first, end = first + chunk.count; first < end; first += capacity) {
        const int count = static_cast<int>(std::min<Int64>(capacity, end - first));
        const bool only_trial = tasks[task].units == 1;
        const FitBatch batch =
            engine ? engine->run(first, count, only_trial) : FitBatch{.outcomes = std::vector<FitOutcome>(count)};
        finish(*fitter, batch, first, only_trial, [&] { report(0); }, tally.damage);
      }
      return pack(tally);
    };
  }

  void merge(Chunk chunk, std::string_view tallies) override {
    FamilyTally added;
    unpack(tallies, added);
    families_[chunk.task].d = added.d;
    families_[chunk.task].damage += added.damage;
  }

  void transfer_tallies(Archive& archive) override { archive("families", families_); }

  // Release 0.2 tied values too readily.
  void discard_outdated(Int64 revision) override {
    if (revision >= 1) return;
    families_.assign(specs_.size(), {});
    for (Task& task : tasks) task.done.clear();
  }

  [[nodiscard]] std::vector<ProjectResult> results() const {
    std::vector<ProjectResult> results;
    for (std::size_t task = 0; task < specs_.size(); ++task)
      families_[task].damage.summarise(results.emplace_back(ProjectResult{specs_[task], families_[task].d}));
    return results;
  }

  [[nodiscard]] bool uses_engine(Int64 task) const {
    return specs_[task].is_random() && !specs_[task].coordinates && !settings_.by_svd;
  }

 private:
  struct FamilyTally {
    Int64 d = 0;
    DamageTally damage;

    void transfer(auto& archive) { archive("d", d)("damage", damage); }
  };

  // Tallies a batch, after doing whatever the engine has not.
  void finish(const Fitter& fitter, const FitBatch& batch, Int64 first, bool keeps_fit,
              const std::function<void()>& look_for_interruption, DamageTally& tally) const {
    const std::optional<RandomFits>& random = fitter.random;
    std::mutex mutex;
    const auto finish_trial = [&](int k) {
      const Int64 table = (first + k) % std::ssize(tables_);
      const bool solved = batch.outcomes[k].stage != FitStage::unsolved;
      Fit fit;
      if (!solved) {
        look_for_interruption();
        fit = random ? random->reference(first + k) : fit_by_svd(mdp_, *fitter.fixed, tables_[table]);
      }
      const Damage damage = solved ? random->damage_of(batch, k, meters_[table]) : meters_[table].measure(fit);
      const std::scoped_lock lock(mutex);
      tally.add(table, damage, solved ? random->job().columns : fit.rank);
      if (keeps_fit) tally.keep_fit(solved ? random->fit_of(batch, k) : std::move(fit));
    };
    std::vector<int> unfinished;
    for (int k = 0; k < std::ssize(batch.outcomes); ++k) {
      if (batch.outcomes[k].stage == FitStage::evaluated) {
        finish_trial(k);
      } else {
        unfinished.push_back(k);
      }
    }
    if (!unfinished.empty())
      for_each_in_parallel(threads_, std::ssize(unfinished), [&](Int64 k) { finish_trial(unfinished[k]); });
  }

  // It lasts only while some worker is on that family.
  std::shared_ptr<const Fitter> fitter_for(Int64 task) {
    const std::scoped_lock lock(mutex_);
    if (auto held = fitters_[task].lock()) return held;
    const auto fitter = std::make_shared<Fitter>();
    if (specs_[task].is_random()) {
      fitter->random.emplace(mdp_, tables_, specs_[task], settings_.seed, settings_.regret_threshold);
      if (uses_engine(task)) fitter->random->tabulate();
    } else {
      fitter->fixed =
          settings_.file_features
              ? settings_.file_features
              : std::make_shared<const FeatureTable>(make_features(mdp_, specs_[task], Domain::pairs, settings_.seed));
    }
    fitters_[task] = fitter;
    return fitter;
  }

  const Mdp& mdp_;
  const std::vector<QTable>& tables_;
  const std::vector<FeatureSpec>& specs_;
  ProjectSettings settings_;
  Device& device_;
  int threads_;
  std::vector<const FitEngineType*> engines_;  // null for a family that the host fits
  std::vector<DamageMeter> meters_;
  std::vector<std::weak_ptr<const Fitter>> fitters_;
  std::mutex mutex_;
  std::vector<FamilyTally> families_;
};

}  // namespace

void check_features(const Mdp& mdp, const FeatureSpec& spec) {
  if (spec.is_random()) (void)RandomFits(mdp, {}, spec, 0, 0);
}

double project_cost(const Mdp& mdp, Int64 tables, const FeatureSpec& spec, const ProjectSettings& settings) {
  return static_cast<double>(trials_of(spec, tables, settings)) * fit_cost(mdp, spec);
}

std::vector<ProjectResult> project(const Mdp& mdp, const std::vector<QTable>& tables,
                                   const std::vector<FeatureSpec>& specs, const ProjectSettings& settings,
                                   const Executor& executor) {
  ProjectWork work(mdp, tables, specs, settings, executor);
  carry_out(work, executor, "damage");
  return work.results();
}

Forecast forecast_project(const Mdp& mdp, const std::vector<QTable>& tables, const std::vector<FeatureSpec>& specs,
                          const ProjectSettings& settings, const Executor& executor) {
  ProjectWork work(mdp, tables, specs, settings, executor);
  return forecast(work, executor);
}

}  // namespace qflip
