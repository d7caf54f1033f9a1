#include "host/doctor/flip_checks.hpp"

#include <algorithm>
#include <utility>

#include "host/doctor/flip_reference.hpp"
#include "host/doctor/self_check.hpp"

namespace qflip {
namespace {

// Relative to the reference fit, unless that is all but zero.
double fit_error(const std::vector<double>& fit, const std::vector<double>& reference, const std::vector<double>& q) {
  double sq_distance = 0;
  double sq_reference = 0;
  double sq_q = 0;
  for (std::size_t i = 0; i < q.size(); ++i) {
    sq_distance += square(fit[i] - reference[i]);
    sq_reference += square(reference[i]);
    sq_q += square(q[i]);
  }
  return std::sqrt(sq_distance / std::max(sq_reference, 1e-10 * sq_q));
}

void verify_measures(const FlipModel& model, const TrialRecord& record, std::size_t cell, const std::string& where) {
  const TrialOutcome& found = record.outcomes[cell];
  const ReferenceMeasures expected = reference_measures(model, record.q, record.fits[cell]);
  verify(found.flips == expected.flips && found.tied == expected.tied, "{}: {} flips and {} ties, expected {} and {}",
         where, found.flips, found.tied, expected.flips, expected.tied);
  const auto verify_share = [&](const char* name, Uint64 units, double share) {
    const double value = static_cast<double>(units) * share_unit;
    verify(std::abs(value - share) < 1e-12, "{}: {} is {}, expected {}", where, name, value, share);
  };
  verify_share("rel_sq_error", found.sq_error, expected.rel_sq_error);
  verify_share("best_kept", found.best_kept, expected.best_kept);
  for (std::size_t bin = 0; bin < expected.bins.size(); ++bin) {
    const BinOutcome& counted = record.bins[cell * expected.bins.size() + bin];
    verify(counted.pairs == expected.bins[bin].pairs && counted.flips == expected.bins[bin].flips,
           "{}: bin {} has {} flips in {} pairs, expected {} in {}", where, bin, counted.flips, counted.pairs,
           expected.bins[bin].flips, expected.bins[bin].pairs);
  }
}

FlipTallies tally_records(const std::vector<TrialRecord>& records) {
  FlipTallies tallies{std::vector<CellTally>(records.front().outcomes.size()),
                      std::vector<BinTally>(records.front().bins.size())};
  const auto once = [](Uint128 value) { return Moments{value, value * value}; };
  for (const TrialRecord& record : records) {
    for (std::size_t cell = 0; cell < tallies.cells.size(); ++cell) {
      const TrialOutcome& outcome = record.outcomes[cell];
      const Uint64 root_error = to_share_units(std::sqrt(static_cast<double>(outcome.sq_error) * share_unit));
      tallies.cells[cell] +=
          {once(outcome.flips),     once(outcome.tied),           once(outcome.sq_error),     once(root_error),
           once(outcome.best_kept), once(outcome.rank_deficient), once(outcome.stable_solves)};
    }
    for (std::size_t bin = 0; bin < tallies.bins.size(); ++bin) {
      const auto [pairs, flips] = record.bins[bin];
      tallies.bins[bin] += {once(pairs), once(flips), once(pairs - flips)};
    }
  }
  return tallies;
}

// Few distinct values, with zeros among them.
std::shared_ptr<const std::vector<double>> tied_q(int n) {
  std::vector<double> q(n);
  for (int i = 0; i < n; ++i) q[i] = (i * 7 % 11) / 8.0;
  return std::make_shared<const std::vector<double>>(q);
}

// The job, or one that the reference gets through in milliseconds and that has the same instance of the engine.
FlipJob stand_in(const FlipEngineType& type, const FlipJob& job) {
  FlipJob kept = job;
  kept.model.ratio_bins = std::min(job.model.ratio_bins, 100);
  if (job.dimensions.size() > 5) kept.dimensions.erase(kept.dimensions.begin() + 1, kept.dimensions.end() - 4);
  const auto shrunk = [&](int n, int widest) {
    FlipJob small = kept;
    if (kept.model.actions > 0) small.model.actions = 2;
    small.n = round_up(n, 2);
    const int cells = std::min<int>(static_cast<int>(kept.dimensions.size()), widest);
    small.dimensions.clear();
    for (int cell = 1; cell <= cells; ++cell) small.dimensions.push_back(widest * cell / cells);
    return small;
  };
  for (bool moved = true; std::exchange(moved, false);) {
    const int widest = kept.dimensions.back();
    const int fewer_rows = kept.n > 200 ? kept.n / 4 * 3 : kept.n;
    const int fewer_columns = widest > 70 ? widest / 4 * 3 : widest;
    for (const auto& [n, d] : {std::pair(kept.n, fewer_columns), {fewer_rows, widest}}) {
      if (moved || d > n || (n == kept.n && d == widest)) continue;
      const FlipJob small = shrunk(n, d);
      moved = type.suits(small) && type.instance(small) == type.instance(job);
      if (moved) kept = small;
    }
  }
  if (job.given_q && kept.n != job.n) kept.given_q = tied_q(kept.n);
  return kept;
}

}  // namespace

double verify_flips(const FlipEngineType& type, const FlipJob& job, Int64 first_trial, int trials) {
  // More than one batch, and the last one not full.
  const auto engine = type.open(job, {trials / 2 + 1});
  const std::vector<TrialRecord> records = engine->inspect(first_trial, trials);
  const bool solves = job.model.method == Method::lstsq;
  double worst = 0;
  Int64 trial = first_trial;
  for (const TrialRecord& record : records) {
    std::vector<double> q = reference_q(job, trial);
    verify(std::ranges::is_sorted(record.q) && !solves ? std::ranges::is_permutation(record.q, q) : record.q == q,
           "N = {}, trial {}: q differs", job.n, trial);
    verify(!solves || record.basis == reference_basis(job, trial), "N = {}, trial {}: the basis differs", job.n, trial);
    for (std::size_t cell = 0; cell < job.dimensions.size(); ++cell) {
      const int d = job.dimensions[cell];
      const std::string where = fmt::format("N = {}, d = {}, trial {}", job.n, d, trial);
      const ReferenceFit reference =
          solves ? reference_projection(record.basis, d, record.q) : reference_sample(job, trial, d, record.q);
      const double error = fit_error(record.fits[cell], reference.fit, record.q);
      verify(error <= (job.model.discrete() ? 1e-11 : 1e-8), "{}: the fit is off by {:.2g}", where, error);
      verify((record.outcomes[cell].rank_deficient != 0) == reference.rank_deficient, "{}: the rank is wrong", where);
      verify_measures(job.model, record, cell, where);
      worst = std::max(worst, error);
    }
    ++trial;
  }
  verify(engine->run(first_trial, trials) == tally_records(records), "N = {}: the tallies differ from the trials",
         job.n);
  return worst;
}

double verify_flips(Device& device, const FlipJob& job, Int64 first_trial, int trials) {
  double worst = 0;
  verify_each_engine(device.flip_engines, job, [&](const FlipEngineType& type) {
    worst = std::max(worst, verify_flips(type, job, first_trial, trials));
  });
  return worst;
}

std::vector<Check> flip_checks(bool thorough) {
  std::vector<Check> checks;
  const auto add = [&](const char* name, FlipModel model, const std::vector<FlipJob>& sizes) {
    model.seed = 0x9E3779B97F4A7C15U;
    checks.push_back({name, [=](Device& device) {
                        for (FlipJob job : sizes) {
                          job.model = model;
                          if (model.q_source == QSource::given) job.given_q = tied_q(job.n);
                          verify_flips(device, job, 5, thorough && job.n < 100 ? 77 : 3);
                        }
                      }});
  };
  const auto size = [](int n, std::vector<int> dimensions) {
    return FlipJob{.n = n, .dimensions = std::move(dimensions)};
  };
  const std::vector<FlipJob> small = {size(2, {1, 2}), size(10, {1, 3, 9, 10}), size(66, {1, 31, 65, 66})};
  std::vector<FlipJob> all = small;
  all.push_back(size(290, {7}));
  if (thorough) all.insert(all.end(), {size(400, {120, 320}), size(258, {257, 258}), size(8300, {3})});

  add("lstsq, Gaussian bases", {.actions = 2}, all);
  add("lstsq, uniform bases", {.basis = Basis::uniform, .q_source = QSource::normal}, small);
  add("lstsq, Rademacher bases", {.basis = Basis::rademacher, .ratio_bins = 4, .actions = 2}, all);
  add("lstsq, sparse bases", {.basis = Basis::sparse, .q_source = QSource::given, .ratio_bins = 2}, small);
  add("lstsq, intercept", {.intercept = true, .q_source = QSource::given, .actions = 2}, small);
  add("sample", {.method = Method::sample, .q_source = QSource::exponential, .ratio_bins = 5}, all);
  add("sample, tied values", {.method = Method::sample, .q_source = QSource::given, .actions = 2}, all);
  return checks;
}

void try_flip_engine(const FlipEngineType& type, const FlipJob& job) { verify_flips(type, stand_in(type, job), 0, 3); }

}  // namespace qflip
