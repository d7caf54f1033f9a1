#include "host/checks/doctor/flip_checks.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "host/checks/doctor/flip_reference.hpp"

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
  if (job.given_q) kept.given_q = tied_q(kept.n);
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
    const std::vector<float> basis = solves ? reference_basis(job, trial) : std::vector<float>();
    verify(record.basis.empty() || record.basis == basis, "N = {}, trial {}: the basis differs", job.n, trial);
    for (std::size_t cell = 0; cell < job.dimensions.size(); ++cell) {
      const int d = job.dimensions[cell];
      const std::string where = fmt::format("N = {}, d = {}, trial {}", job.n, d, trial);
      const ReferenceFit reference =
          solves ? reference_projection(basis, d, record.q) : reference_sample(job, trial, d, record.q);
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

std::vector<FlipCase> flip_cases(bool thorough) {
  using Sizes = std::vector<std::pair<int, std::vector<int>>>;
  std::vector<FlipCase> cases;
  const auto add = [&](const char* name, FlipModel model, const std::vector<Sizes>& lists) {
    model.seed = 0x9E3779B97F4A7C15U;
    cases.push_back({name});
    for (const Sizes& sizes : lists) {
      for (const auto& [n, dimensions] : sizes)
        cases.back().jobs.push_back({model, n, dimensions, model.q_source == QSource::given ? tied_q(n) : nullptr});
    }
  };
  const Sizes small = {{2, {1, 2}}, {10, {1, 3, 9, 10}}, {66, {1, 31, 65, 66}}};
  const Sizes longer = {{290, {7}}, {1026, {2, 6}}};
  const Sizes large = thorough ? Sizes{{400, {120, 320}}, {258, {257, 258}}, {8300, {3}}} : Sizes{};
  add("lstsq, Gaussian bases", {.actions = 2}, {small, longer, large});
  add("lstsq, uniform bases", {.basis = Basis::uniform, .q_source = QSource::normal}, {small, {{150, {30, 75}}}});
  add("lstsq, Rademacher bases", {.basis = Basis::rademacher, .ratio_bins = 4, .actions = 2}, {small, longer, large});
  add("lstsq, sparse bases", {.basis = Basis::sparse, .q_source = QSource::given, .ratio_bins = 2}, {small, longer});
  add("lstsq, intercept", {.intercept = true, .q_source = QSource::given, .actions = 2, .maximises = true},
      {small, longer});
  add("sample", {.method = Method::sample, .q_source = QSource::exponential, .ratio_bins = 5}, {small, longer, large});
  add("sample, tied values", {.method = Method::sample, .q_source = QSource::given, .actions = 2},
      {small, longer, large});

  // On both sides of each size at which an engine, or its instance, changes.
  Sizes lengths;
  for (const int n : {32, 48, 64, 128, 256, 512, 1024}) lengths.insert(lengths.end(), {{n, {3}}, {n + 1, {3}}});
  Sizes widths = {{2048, {5}}, {2049, {5}}, {4097, {16, 17}}};
  for (const int d : {24, 32, 63, 64, 128}) widths.insert(widths.end(), {{d + 19, {d}}, {d + 19, {d + 1}}});
  std::vector<int> many(34);
  std::iota(many.begin(), many.end(), 1);
  add("sample, boundaries", {.method = Method::sample}, {lengths, {{35, many}}});
  add("lstsq, boundaries of N", {}, {lengths});
  add("lstsq, boundaries of d", {}, {widths, {{171, {9, 16, 17, 40, 77, 110, 131}}}});
  add("many bins", {.method = Method::sample, .ratio_bins = 4096}, {{{40, {9}}}});
  cases.back().jobs.emplace_back(FlipJob(cases.back().jobs[0])).model.ratio_bins = 4097;
  if (thorough) add("lstsq, wide bases", {}, {{{700, {100, 511}}, {700, {512}}, {1100, {1024}}}});
  return cases;
}

std::vector<Check> flip_checks(bool thorough) {
  std::vector<Check> checks;
  for (const FlipCase& group : flip_cases(thorough)) {
    checks.push_back({group.name, [=](Device& device) {
                        for (const FlipJob& job : group.jobs) {
                          const int trials = job.dimensions.back() > 500
                                                 ? 1
                                                 : (thorough && job.n < 100 && job.model.ratio_bins < 100 ? 77 : 3);
                          verify_flips(device, job, 5, trials);
                        }
                      }});
  }
  return checks;
}

void try_flip_engine(const FlipEngineType& type, const FlipJob& job) { verify_flips(type, stand_in(type, job), 0, 3); }

}  // namespace qflip
