#include "host/experiments/commands.hpp"
#include "host/experiments/mdp_fields.hpp"
#include "host/experiments/state_columns.hpp"
#include "host/experiments/track_tables.hpp"
#include "host/model/exact/optimal.hpp"

namespace qflip {
namespace {

Table state_table(const Mdp& mdp, const OptimalValues& optimal) {
  return {mdp.states, [&mdp, &optimal, best = optimal.one_pair_each()](Int64 index) {
            const int state = static_cast<int>(index);

            Row row = state_columns(mdp, state);
            row.insert(row.end(), {{"value", mdp.shown(optimal.value(state))},
                                   {"action", best[state] < 0 ? Cell() : Cell(mdp.action_of(best[state]))}});
            return row;
          }};
}

Table q_table(const Mdp& mdp, const OptimalValues& optimal) {
  return {mdp.pairs(), [&](Int64 index) {
            const int pair = static_cast<int>(index);
            return Row{{"state", mdp.state_of(pair) + mdp.first_id},
                       {"action", mdp.action_of(pair)},
                       {"q", mdp.shown(optimal.tied_q(pair))}};
          }};
}

void execute_solve(const Options& options, Run& run) {
  const Mdp mdp = read_environment(options);
  const bool tables = !options.flag("no-tables");
  std::set<std::string> files = {"results.csv"};
  if (tables) files.insert({"q.csv", "states.csv"});
  if (mdp.track) files.insert({"track.csv", "route.csv"});
  run.use_cpu("exact solvers run on the CPU");
  run.begin(files);

  const OptimalValues optimal(mdp);
  int dead_ends = 0;
  for (int state = 0; state < mdp.states; ++state) dead_ends += std::isfinite(optimal.value(state)) ? 0 : 1;
  const std::vector<Row> summary = {{{"states", mdp.states},
                                     {"pairs", mdp.pairs()},
                                     {"start_value", mdp.shown(optimal.start_value())},
                                     {"dead_ends", dead_ends}}};
  run.add_table("results.csv", tabulate(summary, std::identity{}));
  if (tables) {
    const Table states = state_table(mdp, optimal);
    mdp.track ? run.add_long_table("states.csv", states) : run.add_table("states.csv", states);
    run.add_long_table("q.csv", q_table(mdp, optimal));
  }
  if (mdp.track) {
    const auto at_rest = [&](int state) {
      return mdp.cars[state].row_speed == 0 && mdp.cars[state].column_speed == 0 ? 1.0 : 0.0;
    };
    run.add_table("track.csv", track_cell_table(mdp, [&](int state) { return optimal.value(state); }, at_rest));
    run.add_table("route.csv", route_table(mdp, optimal.policy()));
  }
  run.add_summary(format_summary(tabulate(summary, std::identity{})));
  if (!mdp.track && mdp.starts.size() == 1)
    run.add_summary(fmt::format("The start is state {}; `start` sets others.\n", mdp.starts[0] + mdp.first_id));
}

}  // namespace

Command solve_command() {
  return {{"solve", "Find an environment's exact optimal values", "qflip solve --env racetrack",
           concatenate({environment_fields(), {flag_field("no-tables", "Leave out q.csv and states.csv")}})},
          execute_solve};
}

}  // namespace qflip
