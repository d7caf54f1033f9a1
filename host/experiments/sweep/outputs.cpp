#include "host/experiments/sweep/outputs.hpp"

#include <fmt/format.h>

namespace qflip {

Table cell_table(const SweepResult& result) {
  return tabulate(result.cells, [method = result.model.method](const SweepCell& cell) {
    Row row = {{"n", cell.n},
               {"d", cell.d},
               {"ratio", cell.ratio()},
               {"trials", cell.trials},
               {"method", std::string(method_names[static_cast<int>(method)])},
               {"flip_mean", cell.flip.mean},
               {"flip_sd", cell.flip.sd},
               {"flip_se", cell.flip.se},
               {"flip_limit", cell.flip_limit},
               {"tied_mean", cell.tied.mean},
               {"rel_sq_error_mean", cell.rel_sq_error.mean},
               {"rel_sq_error_se", cell.rel_sq_error.se},
               {"rel_rmse_mean", cell.rel_rmse.mean},
               {"rank_deficient", cell.rank_deficient}};
    if (cell.best_kept)
      row.insert(row.end(), {{"best_kept_mean", cell.best_kept->mean}, {"best_kept_se", cell.best_kept->se}});
    return row;
  });
}

Table bin_table(const SweepResult& result) {
  return tabulate(result.bins, [](const RatioBin& bin) {
    return Row{{"n", bin.n},
               {"d", bin.d},
               {"bin_low", bin.low},
               {"bin_high", bin.high},
               {"pairs", fmt::format("{}", bin.pairs)},
               {"flips", fmt::format("{}", bin.flips)},
               {"flip_rate", bin.flip_rate ? Cell(bin.flip_rate->mean) : Cell()},
               {"flip_se", bin.flip_rate ? Cell(bin.flip_rate->se) : Cell()},
               {"flip_limit", bin.flip_limit}};
  });
}

}  // namespace qflip
