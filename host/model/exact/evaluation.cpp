#include "host/model/exact/evaluation.hpp"

#include <Eigen/IterativeLinearSolvers>

#include "host/errors.hpp"
#include "host/model/exact/elimination.hpp"
#include "host/model/exact/sparse_solver.hpp"
#include "host/model/exact/wide.hpp"

namespace qflip {
namespace {

constexpr int sweeps_at_a_time = 16;

template <class Real>
struct Defects {
  std::vector<Real> residuals;  // zero where they are well within the tolerance, so that settled values stay put
  bool negligible = true;
  bool at_resolution = false;  // some are negligible only beside the value, which is enough unless episodes are vast
};

template <class Real>
Defects<Real> find_defects(const Steps& steps, const std::vector<double>& costs, const SplitValues<Real>& values) {
  Defects<Real> defects{std::vector<Real>(steps.rows())};
  for (int node = 0; node < steps.rows(); ++node) {
    const auto [sum, size] = values.residual(node, steps, node, costs[node]);
    const Real rounding = (32 + std::ssize(steps.entries(node))) * std::numeric_limits<Real>::epsilon() * size;
    const Real tolerance = rounding + values.resolution(node);
    defects.negligible = defects.negligible && size_of(sum) <= tolerance;
    defects.at_resolution = defects.at_resolution || size_of(sum) > rounding;
    if (!(4 * size_of(sum) <= tolerance)) defects.residuals[node] = sum;
  }
  return defects;
}

template <class Real>
void correct(SplitValues<Real>& values, const std::vector<Real>& changes) {
  for (int node = 0; node < std::ssize(changes); ++node) values.add(node, changes[node]);
}

// The chance that a step goes to a later node, which a sweep has yet to update.
double backward_share(const Steps& steps) {
  double total = 0;
  for (int node = 0; node < steps.rows(); ++node) {
    for (const int k : steps.entries(node)) total += steps.to[k] > node ? steps.weight[k] : 0;
  }
  return total / steps.rows();
}

// The earliest nodes settle first, and are then passed over.
std::vector<double> gauss_seidel(const Steps& steps, const std::vector<double>& b) {
  std::vector<double> x(steps.rows());
  const int settled = static_cast<int>(std::ranges::find_if(b, [](double own) { return own != 0; }) - b.begin());
  for (int sweep = 0; sweep < sweeps_at_a_time; ++sweep) {
    for (int node = std::max(0, settled - steps.rows() / 16); node < steps.rows(); ++node) {
      double sum = b[node];
      for (const int k : steps.entries(node)) sum += steps.weight[k] * x[steps.to[k]];
      x[node] = sum;
    }
  }
  return x;
}

// Each solve gains six digits on the largest residuals that are left, so small values get their turn too. If `rough`,
// it stops after gaining three.
std::optional<Defects<double>> refine_by_krylov(const Steps& steps, const std::vector<double>& costs,
                                                SplitValues<double>& values, Int64 iterations, bool rough) {
  using ByRows = Eigen::SparseMatrix<double, Eigen::RowMajor>;
  const ByRows system = identity_minus(steps);
  Eigen::BiCGSTAB<ByRows, Eigen::IdentityPreconditioner> solver(system);
  solver.setTolerance(rough ? 1e-3 : 1e-6).setMaxIterations(iterations);
  SplitValues<double> trial = values;
  for (Int64 left = 4 * iterations; left > 0; left -= solver.iterations() + 4) {
    throw_if_interrupted();
    Defects<double> defects = find_defects(steps, costs, trial);
    if (defects.negligible) {
      values = std::move(trial);
      return defects;
    }
    Eigen::Map<Eigen::VectorXd> residuals(defects.residuals.data(), steps.rows());
    const double scale = residuals.cwiseAbs().maxCoeff();
    residuals = scale * solver.solve(residuals / scale).eval();
    if (solver.info() != Eigen::Success || !residuals.allFinite()) break;
    correct(trial, defects.residuals);
    if (rough) {
      values = std::move(trial);
      return defects;
    }
  }
  return std::nullopt;
}

}  // namespace

template <class Real>
Accuracy evaluate_by_elimination(const Steps& steps, const Fronts& plan, const std::vector<double>& costs,
                                 SplitValues<Real>& values) {
  using Limits = std::numeric_limits<Real>;
  const Elimination<Real> factors(steps, plan);
  const std::vector<Real> totals = factors.totals({costs.begin(), costs.end()});
  const std::vector<Real> lengths = factors.totals(std::vector<Real>(steps.rows(), Real(1)));
  for (int node = 0; node < steps.rows(); ++node) {
    // A chance that underflowed counts for as many steps as an episode has.
    if (!(lengths[node] < Limits::max() * 1e-100 && size_of(totals[node]) < Limits::max() / 16)) return Accuracy::none;
    values.set(node, totals[node]);
  }
  // Residuals have both signs, so a correction loses as many digits as an episode's length has.
  if (std::ranges::max(lengths) * Limits::epsilon() > 0.01) return Accuracy::values;
  for (int round = 0; round < 10; ++round) {
    Defects<Real> defects = find_defects(steps, costs, values);
    if (defects.negligible) return Accuracy::differences;
    correct(values, factors.totals(std::move(defects.residuals)));
  }
  return Accuracy::values;
}

template Accuracy evaluate_by_elimination(const Steps&, const Fronts&, const std::vector<double>&,
                                          SplitValues<double>&);
template Accuracy evaluate_by_elimination(const Steps&, const Fronts&, const std::vector<double>&, SplitValues<Wide>&);

Fronts plan_elimination(const Steps& steps, Int64 bytes_for_a_number) {
  Fronts plan(steps);
  if (const Int64 gigabytes = plan.entries * bytes_for_a_number / 1'000'000'000; gigabytes >= 4) {
    throw InputError("episodes last too long to iterate on, and eliminating {} states would take {} GB; lower `gamma`",
                     steps.rows(), gigabytes);
  }
  return plan;
}

Accuracy Evaluator::evaluate(const Steps& steps, const std::vector<double>& costs, SplitValues<double>& values,
                             bool may_pause) {
  if (stage_ == Stage::untried) advance(steps);
  for (; stage_ != Stage::elimination; advance(steps)) {
    if (const auto accuracy = iterate(steps, costs, values, may_pause)) return *accuracy;
  }
  return evaluate_by_elimination(steps, plan_for(steps), costs, values);
}

// The order for the last policy usually suits the next.
const Fronts& Evaluator::plan_for(const Steps& steps) {
  if (plan_) plan_ = Fronts(steps, plan_->node_at);
  if (!plan_ || plan_->work > 1.5 * work_when_ordered_) {
    plan_ = plan_elimination(steps);
    work_when_ordered_ = plan_->work;
  }
  return *plan_;
}

void Evaluator::advance(const Steps& steps) {
  stage_ = static_cast<Stage>(static_cast<int>(stage_) + 1);
  const double nodes = steps.rows();
  if (stage_ == Stage::brief_sweeps) {
    allowance_ = sweeps_at_a_time;
    if (nodes <= 200 || is_narrow_band(steps)) stage_ = Stage::elimination;
  } else if (stage_ == Stage::brief_krylov) {
    allowance_ = 50;
  } else if (stage_ == Stage::sweeps) {
    // Planning costs about 200 sweeps, and dense products are quicker than sparse ones.
    const double work = Fronts(steps).work / (nodes + static_cast<double>(steps.to.size()));
    elimination_cost_ = std::min(work, 200.0) + work / 4;
    const bool drifts = backward_share(steps) < 0.3;
    allowance_ = std::min((drifts ? 16 : 0.2) * elimination_cost_, 32 * std::sqrt(nodes));
  } else {
    allowance_ = std::min(elimination_cost_ / 8, 20'000.0);
  }
}

std::optional<Accuracy> Evaluator::iterate(const Steps& steps, const std::vector<double>& costs,
                                           SplitValues<double>& values, bool may_pause) {
  // Iteration would only ever approach a value of zero.
  for (const int node : nodes_cut_off_from(steps, costs)) values.set(node, 0);
  std::optional<Defects<double>> defects;
  if (stage_ == Stage::brief_krylov || stage_ == Stage::krylov) {
    // Its errors have either sign. Without discounting they could lead to a policy that never ends, and where most
    // steps
    // are free they would swamp the small values.
    const bool rough = may_pause && std::ranges::min(steps.leak) > 1e-6 &&
                       2 * std::ranges::count(costs, 0) < steps.rows() && ++rough_solves_ <= 10;
    defects = refine_by_krylov(steps, costs, values, static_cast<Int64>(allowance_), rough);
    if (!defects) return std::nullopt;
    if (!defects->negligible) return Accuracy::partial;
  } else {
    while (defects = find_defects(steps, costs, values), !defects->negligible) {
      throw_if_interrupted();
      allowance_ -= sweeps_at_a_time;
      if (allowance_ < 0) return std::nullopt;
      correct(values, gauss_seidel(steps, defects->residuals));
      if (may_pause && is_above_optimum_) return Accuracy::partial;
    }
  }
  is_above_optimum_ = true;
  constexpr double longest_episode = 1e15;
  if (!defects->at_resolution || std::ranges::min(steps.leak) * longest_episode > 1) return Accuracy::differences;
  const std::vector<double> ones(steps.rows(), 1);
  if (costs == ones) return std::nullopt;
  SplitValues<double> lengths(steps.rows());
  if (!iterate(steps, ones, lengths, false)) return std::nullopt;
  for (int node = 0; node < steps.rows(); ++node) {
    if (lengths[node] > longest_episode) return std::nullopt;
  }
  return Accuracy::differences;
}

std::vector<double> expected_totals(const Steps& steps, const std::vector<double>& costs) {
  std::vector<double> totals(steps.rows());
  if (SplitValues<double> values(steps.rows()); Evaluator().evaluate(steps, costs, values, false) != Accuracy::none) {
    for (int node = 0; node < steps.rows(); ++node) totals[node] = values[node];
    return totals;
  }
  const Fronts plan = plan_elimination(steps, sizeof(Wide));
  std::ranges::transform(Elimination<Wide>(steps, plan).totals({costs.begin(), costs.end()}), totals.begin(),
                         [](const Wide& total) { return static_cast<double>(total); });
  return totals;
}

}  // namespace qflip
