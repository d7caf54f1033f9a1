#include "host/checks/doctor/fit_checks.hpp"

#include <Eigen/Cholesky>

#include "host/checks/doctor/damage_reference.hpp"
#include "host/experiments/project/random_fits.hpp"
#include "host/model/features/features.hpp"
#include "host/model/mdp/environment.hpp"

namespace qflip {
namespace {

// Rewards on a ring, with one to three actions a state. Action 0 is free and stays on the ring, so a policy may never
// end and yet have a value.
Mdp uneven_ring(double gamma) {
  constexpr int states = 11;
  std::vector<MdpTransition> rows;
  for (int state = 0; state < states; ++state) {
    rows.push_back({state, 0, (state + 1) % states, 0.75, 0});
    rows.push_back({state, 0, state, 0.25, 0});
    for (int action = 1; action <= state % 3; ++action) {
      rows.push_back({state, action, (state * 5 + action) % states, 0.5, -0.1 * action});
      rows.push_back({state, action, state, 0.5, 1 + 0.37 * ((state + action) % 4), true});
    }
  }
  Mdp mdp = assemble_mdp(std::move(rows), /*maximises=*/true);
  mdp.gamma = gamma;
  mdp.starts = {0, 4};
  return mdp;
}

// Some trials of one family, on two tables in turn.
class FitCase {
 public:
  FitCase(Mdp mdp, const std::string& features, int trials)
      : mdp_(std::move(mdp)),
        tables_{exact_table(mdp_, Weighting::uniform), exact_table(mdp_, Weighting::visits)},
        spec_(parse_feature_spec(features)),
        trials_(trials) {}

  // Both with the Gram matrices multiplied out and with them looked up, where they can be.
  void verify_engine(const FitEngineType& engine) const {
    RandomFits fits(mdp_, tables_, spec_, seed, regret_threshold);
    std::vector<Fit> expected;
    for (int k = 0; k < trials_; ++k) expected.push_back(fits.reference(first_trial + k));
    verify_batch(engine, fits, expected);
    fits.tabulate();
    if (!fits.job().midpoint_sums.empty()) verify_batch(engine, fits, expected);
  }

 private:
  static constexpr Uint64 seed = 3;
  static constexpr Int64 first_trial = 5;
  static constexpr double regret_threshold = 0.3137;

  void verify_batch(const FitEngineType& engine, const RandomFits& fits, const std::vector<Fit>& expected) const {
    const FitBatch batch = engine.open(fits.job(), {trials_})->run(first_trial, trials_, /*keeps_fits=*/true);
    for (int k = 0; k < trials_; ++k) {
      const std::string trial = fmt::format("{}, trial {}", spec_.text, first_trial + k);
      const QTable& table = tables_[(first_trial + k) % 2];
      if (batch.outcomes[k].stage == FitStage::unsolved) {
        verify_refusal(trial, make_features(mdp_, spec_, Domain::pairs, seed, first_trial + k), table, expected[k]);
        continue;
      }
      const Fit found = fits.fit_of(batch, k);
      verify_fit(trial, table, found, expected[k]);
      verify_damage(trial, fits.damage_of(batch, k, DamageMeter(mdp_, table, regret_threshold)),
                    reference_damage(mdp_, table, found, regret_threshold));
    }
  }

  // A column that is √weight·values.
  [[nodiscard]] Eigen::VectorXd weighted(const QTable& table, const std::vector<double>& values) const {
    Eigen::VectorXd column(mdp_.pairs());
    for (int pair = 0; pair < mdp_.pairs(); ++pair)
      column[pair] = std::sqrt(table.weights[mdp_.state_of(pair)]) * values[pair];
    return column;
  }

  // Rounding moves a fit by the features' condition number times 2⁻⁵³, most of all where the weights are least.
  void verify_fit(const std::string& trial, const QTable& table, const Fit& found, const Fit& expected) const {
    const double distance =
        (weighted(table, found.q) - weighted(table, expected.q)).norm() / weighted(table, expected.q).norm();
    verify(found.rank == expected.rank && distance <= 1e-8, "{}: rank {} against {}, and off by {:.2g}", trial,
           found.rank, expected.rank, distance);
    // The SVD's errors are smaller where it finds features that do not overlap, and it cuts Gaussians off sooner.
    for (int pair = 0; pair < mdp_.pairs(); ++pair) {
      verify(found.errors[pair] >= 0.9 * expected.errors[pair] - 1e-100 &&
                 found.errors[pair] <= 10 * expected.errors[pair] + 1e-100,
             "{}: the error of pair {} is {:.3g} against {:.3g}", trial, pair, found.errors[pair],
             expected.errors[pair]);
    }
  }

  static void verify_damage(const std::string& trial, const Damage& found, const Damage& expected) {
    const auto agree = [](double a, double b) {
      return a == b || std::abs(a - b) <= 1e-9 * smaller(std::abs(a), std::abs(b));
    };
    for (int k = 0; k < measure_count; ++k) {
      verify(agree(found.shares[k], expected.shares[k]), "{}: measure {} is {} against {}", trial, k, found.shares[k],
             expected.shares[k]);
    }
    verify(agree(found.regret, expected.regret), "{}: the regret is {} against {}", trial, found.regret,
           expected.regret);
    verify(agree(found.policy_value, expected.policy_value), "{}: the policy's value is {} against {}", trial,
           found.policy_value, expected.policy_value);
  }

  // An engine may give up only on features that are nearly dependent. The SVD's fit then takes its place, so that must
  // leave a residual that is orthogonal to every feature.
  void verify_refusal(const std::string& trial, const FeatureTable& features, const QTable& table,
                      const Fit& by_svd) const {
    Eigen::MatrixXd columns = Eigen::MatrixXd::Zero(mdp_.pairs(), Int64{features.blocks()} * features.columns);
    for (int pair = 0; pair < mdp_.pairs(); ++pair) {
      const int state = mdp_.state_of(pair);
      const Site site = site_of_pair(mdp_, features, state, pair);
      for_each_feature(features, site.row, [&](int j, double x) {
        columns(pair, Int64{site.block} * features.columns + j) = std::sqrt(table.weights[state]) * x;
      });
    }
    for (auto column : columns.colwise()) column /= larger(column.norm(), 1e-100);
    Eigen::MatrixXd gram = columns.transpose() * columns;
    gram.diagonal().array() -= 1e-10;
    verify(gram.llt().info() != Eigen::Success, "{}: not solved, though its Gram matrix has no eigenvalue below 1e-10",
           trial);
    const Eigen::VectorXd target = weighted(table, table.q);
    const double slope = (columns.transpose() * (target - weighted(table, by_svd.q))).cwiseAbs().maxCoeff();
    verify(slope <= 1e-8 * target.norm() + weighted(table, by_svd.errors).norm(),
           "{}: the SVD's residual is {:.2g} along a feature", trial, slope);
  }

  Mdp mdp_;
  std::vector<QTable> tables_;
  FeatureSpec spec_;
  int trials_;
};

void verify_hard_fits(const FitEngineType& engine, bool thorough) {
  const Mdp two_state = load_environment({.name = "two-state"});
  FitCase(two_state, "rbf:d=1,width=1", 3).verify_engine(engine);
  FitCase(two_state, "random:d=5", 3).verify_engine(engine);
  FitCase(load_environment({.name = "walk19"}), "rbf:d=12,width=4", 3).verify_engine(engine);
  FitCase(uneven_ring(1), "random:d=2", thorough ? 40 : 5).verify_engine(engine);
  if (!thorough) return;
  const Mdp track = load_environment({.name = "racetrack"});
  for (const char* width : {"0.5", "1", "3", "6", "16"})
    FitCase(track, std::string("rbf:d=100,width=") + width, 2).verify_engine(engine);
  FitCase(track, "rbf:d=12,width=2", 30).verify_engine(engine);
  FitCase(track, "random:d=33", 2).verify_engine(engine);
}

}  // namespace

void verify_fit_engine(const FitEngineType& engine) {
  FitCase(load_environment({.name = "racetrack", .max_speed = 1}), "rbf:d=9,width=2/1/0.7", 2).verify_engine(engine);
  FitCase(uneven_ring(0.9), "rbf:d=2,width=2", 2).verify_engine(engine);
  FitCase(uneven_ring(1), "random:d=5", 2).verify_engine(engine);
}

// Every engine that suits an empty job suits these small ones.
Check quick_fit_check() {
  return {"weighted fits", [](Device& device) { verify_each_engine(device.fit_engines, FitJob{}, verify_fit_engine); }};
}

std::vector<Check> fit_checks(bool thorough) {
  const auto verify_hard = [thorough](Device& device) {
    verify_each_engine(device.fit_engines, FitJob{},
                       [&](const FitEngineType& engine) { verify_hard_fits(engine, thorough); });
  };
  return {quick_fit_check(), {"ill-conditioned fits", verify_hard}};
}

}  // namespace qflip
