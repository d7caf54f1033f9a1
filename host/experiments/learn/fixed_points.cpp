#include "host/experiments/learn/fixed_points.hpp"

#include <map>
#include <numeric>

#include "host/model/exact/expected_update.hpp"
#include "host/model/exact/exploring.hpp"
#include "host/model/features/features.hpp"

namespace qflip {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int most_followed_weights = 256;

// The expected update has no memory, so it stands for a run of steps of one size.
bool follows_expected_update(const LearnProblem& problem) {
  const LearnSettings& settings = problem.settings;
  return settings.weight_curves && !problem.controls() && settings.counts_steps() && !settings.alphas.empty() &&
         settings.decays().empty() && !settings.average && settings.replay == 0 &&
         problem.feature_count <= most_followed_weights;
}

std::optional<SecondUpdate> second_update(Algorithm algorithm, double eta) {
  if (!has_trait(algorithm, Trait::eta)) return std::nullopt;
  return SecondUpdate{eta, algorithm != Algorithm::gtd2, algorithm == Algorithm::tdrc ? 1.0 : 0.0};
}

// The analysis weights the states by μ, but a cut makes a learner bootstrap from states that it seldom goes on to
// update. That is harmless in a table, and for rules that descend an error.
bool cut_may_destabilise(const LearnProblem& problem) {
  const LearnSettings& settings = problem.settings;
  const FixedPoint kind = rule_info(settings.algorithm).fixed_point;
  const bool descends =
      kind == FixedPoint::projection || kind == FixedPoint::residual || settings.algorithm == Algorithm::gtd2;
  return settings.max_episode_steps && settings.rule_has(Trait::step_size) && !descends &&
         problem.job.features.kind != FeatureKind::tabular;
}

// The answers for the settings that have one λ and n.
class Analysis {
 public:
  Analysis(const LearnProblem& problem, const FixedPoints& chain, const Projection& projection,
           const LearnerSetting& setting)
      : problem_(problem),
        chain_(chain),
        projection_(projection),
        block_(projection.blocks[0]),
        setting_(setting),
        // Full returns are samples of the true values, so at λ = 1 every rule regresses on those.
        kind_(setting.lambda == 1 ? FixedPoint::projection : rule_info(problem.job.algorithm).fixed_point) {}

  // Without discounting, the emphasis of a walk that never ends grows for ever.
  [[nodiscard]] bool is_bounded(const Policies& policies) const {
    return kind_ != FixedPoint::emphatic || problem_.mdp.gamma < 1 || policies.evaluated().surely_ends();
  }

  std::optional<std::vector<double>> fixed_point() {
    const bool fits_anything = projection_.rank == problem_.visited && kind_ != FixedPoint::residual;
    if (fits_anything || kind_ == FixedPoint::projection) return projection_.fitted;
    const double sweeps = std::min<double>(setting_.n_step, 40 / (1 - problem_.mdp.gamma));
    if (sweeps > 1 && sweeps * static_cast<double>(chain_.steps().nonZeros() * projection_.rank) > most_operations)
      return std::nullopt;
    return values_solving(block_.basis, system());
  }

  // Only bootstrapping with features, off policy and without emphasis, can be unstable.
  std::optional<double> growth(double eta) {
    const bool at_risk = problem_.off_policy && kind_ == FixedPoint::td && problem_.settings.rule_has(Trait::step_size);
    if (!at_risk) return 0;
    const auto second = second_update(problem_.job.algorithm, eta);
    if (block_.basis.size() == 0) return second && second->corrects_td ? std::nullopt : std::optional(0.0);
    if (!growth_rates_.contains(eta))
      growth_rates_[eta] = growth_rate(system(), [&] { return coordinates(block_.used); }, second);
    return growth_rates_[eta];
  }

  void follow(const LearnerSetting& setting, ExactOutcome& outcome) {
    const LearnJob& job = problem_.job;
    std::vector<int> columns(job.features.columns);
    std::iota(columns.begin(), columns.end(), 0);
    const LinearSystem update =
        expected_update(system(), coordinates(columns), second_update(job.algorithm, setting.eta));
    VectorXd start = VectorXd::Zero(update.b.size());
    if (!job.first_weights.empty()) std::copy_n(job.first_weights.begin(), columns.size(), start.begin());
    const MatrixXd path = expected_path(update, setting.alpha, start, job.points);
    std::vector<double> values(job.probes.size());
    for (Eigen::Index point = 0; point < path.cols(); ++point) {
      const std::span weights(&path(0, point), columns.size());
      outcome.expected_weights.insert(outcome.expected_weights.end(), weights.begin(), weights.end());
      for (std::size_t k = 0; k < values.size(); ++k)
        values[k] = linear_value(job.features, job.probes[k].site, weights);
      outcome.expected_rmse.push_back(weighted_error(job.probes, values));
    }
  }

 private:
  const LinearSystem& system() {
    if (!system_) system_ = make_system();
    return *system_;
  }

  [[nodiscard]] LinearSystem make_system() const {
    const MatrixXd& basis = block_.basis;
    if (kind_ == FixedPoint::td) return chain_.of_td(basis, setting_.lambda);
    if (kind_ == FixedPoint::n_step) return chain_.of_n_step_td(basis, setting_.n_step);
    if (kind_ == FixedPoint::emphatic) return chain_.of_emphatic_td(basis, setting_.lambda);
    if (kind_ == FixedPoint::residual) return chain_.of_residual_gradient(basis);
    const Eigen::Map<const VectorXd> fitted(projection_.fitted.data(), basis.rows());
    return {MatrixXd::Identity(basis.cols(), basis.cols()), basis.transpose() * chain_.shares().cwiseProduct(fitted)};
  }

  // UᵀDΦ
  [[nodiscard]] MatrixXd coordinates(const std::vector<int>& columns) const {
    return combine_rows(problem_.job.features, problem_.targets, columns, chain_.shares().asDiagonal() * block_.basis);
  }

  const LearnProblem& problem_;
  const FixedPoints& chain_;
  const Projection& projection_;
  const FeatureBlock& block_;
  LearnerSetting setting_;
  FixedPoint kind_;
  std::optional<LinearSystem> system_;
  std::map<double, std::optional<double>> growth_rates_;  // by η
};

}  // namespace

bool table_needs_basis(const LearnProblem& problem) {
  const bool may_be_unstable = problem.off_policy && problem.settings.rule_has(Trait::eta);
  return rule_info(problem.job.algorithm).fixed_point == FixedPoint::residual || follows_expected_update(problem) ||
         (may_be_unstable && 2 * problem.visited <= most_eigenvalues);
}

void add_evaluation_fixed_points(const Policies& policies, const FixedPoints& chain, const Projection& projection,
                                 LearnProblem& problem) {
  std::vector<LearnerSetting>& settings = problem.job.settings;
  std::map<std::pair<double, int>, int> group_of;
  std::vector<std::vector<int>> groups;
  for (int index = 0; index < std::ssize(settings); ++index) {
    const auto [entry, fresh] = group_of.try_emplace({settings[index].lambda, settings[index].n_step}, groups.size());
    (fresh ? groups.emplace_back() : groups[entry->second]).push_back(index);
  }
  for (const std::vector<int>& group : groups) {
    Analysis analysis(problem, chain, projection, settings[group[0]]);
    if (!analysis.is_bounded(policies)) continue;
    std::optional<std::vector<double>> values = analysis.fixed_point();
    const int fixed_point = values ? static_cast<int>(problem.fixed_points.size()) : -1;
    if (values) problem.fixed_points.push_back(std::move(*values));
    for (const int index : group) {
      ExactOutcome& outcome = problem.exact[index];
      settings[index].fixed_point = outcome.fixed_point = fixed_point;
      outcome.growth_rate = analysis.growth(settings[index].eta);
      if (outcome.growth_rate == 0 && cut_may_destabilise(problem)) outcome.growth_rate.reset();
      if (follows_expected_update(problem)) analysis.follow(settings[index], outcome);
    }
  }
}

void add_control_fixed_point(LearnProblem& problem) {
  constexpr int most_exploring_pairs = 100'000;  // beyond, finding the best ε-greedy policy would delay the run
  const LearnJob& job = problem.job;
  const FixedPoint kind = rule_info(job.algorithm).fixed_point;
  // A learner that does not explore settles wherever its first values lead it.
  if (job.features.kind != FeatureKind::tabular || kind == FixedPoint::none || job.rules.epsilon == 0) return;
  std::optional<std::vector<double>> q;
  if (kind == FixedPoint::exploring) {
    if (job.rules.boltzmann || problem.mdp.pairs() > most_exploring_pairs) return;
    q = best_exploring_q(problem.mdp, *problem.optimal, job.rules.epsilon);
    if (!q) return;
  }
  std::vector<double>& values = problem.fixed_points.emplace_back();
  for (const Probe& target : problem.targets) values.push_back(q ? (*q)[target.site.row] : target.truth);
  for (ExactOutcome& outcome : problem.exact) outcome.fixed_point = 0;
}

}  // namespace qflip
