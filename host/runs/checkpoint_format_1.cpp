#include "host/runs/checkpoint_format_1.hpp"

namespace qflip {

// The tallies as format 1 laid them out, under their names in format 2. Never change these.
namespace format_1 {
namespace {

struct Moments {
  Uint128 sum, squares;

  void transfer(auto& archive) { archive("sum", sum)("squares", squares); }
};

struct Variance {
  double count, mean, sq_deviations;

  void transfer(auto& archive) { archive("count", count)("mean", mean)("sq_deviations", sq_deviations); }
};

struct Sweep {
  struct Tally {
    Moments flips, tied, sq_error, root_error, best_kept, rank_deficient, stable_solves;

    void transfer(auto& archive) {
      archive("flips", flips)("tied", tied)("sq_error", sq_error)("root_error", root_error)("best_kept", best_kept);
      archive("rank_deficient", rank_deficient)("stable_solves", stable_solves);
    }
  };
  struct Bin {
    Moments pairs, flips, unflipped;

    void transfer(auto& archive) { archive("pairs", pairs)("flips", flips)("unflipped", unflipped); }
  };
  struct Cell {
    Int64 trials;
    bool settled;
    Tally tally;
    std::vector<Bin> bins;

    void transfer(auto& archive) { archive("trials", trials)("settled", settled)("tally", tally)("bins", bins); }
  };
  struct Job {
    Int64 round_end;
    std::vector<Cell> cells;

    void transfer(auto& archive) { archive("round_end", round_end)("cells", cells); }
  };

  std::vector<Job> jobs;

  void transfer(auto& archive) { archive("jobs", jobs); }
};

struct Learners {
  struct Point {
    Variance rmse, distance, episode_cost;

    void transfer(auto& archive) { archive("rmse", rmse)("distance", distance)("episode_cost", episode_cost); }
  };
  struct Greedy {
    Int64 evaluated, may_not_finish;
    Variance value;

    void transfer(auto& archive) { archive("evaluated", evaluated)("may_not_finish", may_not_finish)("value", value); }
  };
  struct Learned {
    std::vector<double> weights, visits;

    void transfer(auto& archive) { archive("weights", weights)("visits", visits); }
  };
  struct Result {
    Int64 agents;
    std::vector<Point> points;
    std::vector<Greedy> greedy;
    std::vector<Variance> weights;
    std::vector<Learned> tables;

    void transfer(auto& archive) {
      archive("agents", agents)("points", points)("greedy", greedy)("weights", weights)("tables", tables);
    }
  };
  struct Share {
    int setting;
    Result result;

    void transfer(auto& archive) { archive("setting", setting)("result", result); }
  };
  struct Arrival {
    Int64 units;
    std::vector<Share> shares;

    void transfer(auto& archive) { archive("units", units)("shares", shares); }
  };

  Int64 block;
  std::vector<Result> results;
  Int64 merged;
  std::map<Int64, Arrival> waiting;

  void transfer(auto& archive) { archive("block", block)("results", results)("merged", merged)("waiting", waiting); }
};

struct Fits {
  struct Measures {
    Moments rel_sq_error, rel_rmse, flip, tied, changed, regret_over, all_kept, never_finish, may_not_finish;
    Int64 trials;

    void transfer(auto& archive) {
      archive("rel_sq_error", rel_sq_error)("rel_rmse", rel_rmse)("flip", flip)("tied", tied)("changed", changed);
      archive("regret_over", regret_over)("all_kept", all_kept)("never_finish", never_finish);
      archive("may_not_finish", may_not_finish)("trials", trials);
    }
  };
  struct Mantissas {
    Moments moments;
    Uint128 count;

    void transfer(auto& archive) { archive("moments", moments)("count", count); }
  };
  struct Regrets {
    std::map<int, Mantissas> by_exponent;

    void transfer(auto& archive) { archive("by_exponent", by_exponent); }
  };
  struct Bucket {
    double least;
    Int64 count;

    void transfer(auto& archive) { archive("least", least)("count", count); }
  };
  struct Damage {
    std::map<Int64, Measures> by_table;
    std::map<Int64, Regrets> regrets;
    std::map<double, Bucket> policy_values;
    int rank_min;
    std::vector<double> first_fit, first_fit_errors;

    void transfer(auto& archive) {
      archive("by_table", by_table)("regrets", regrets)("policy_values", policy_values)("rank_min", rank_min);
      archive("first_fit", first_fit)("first_fit_errors", first_fit_errors);
    }
  };
  struct Family {
    Int64 d;
    Damage damage;

    void transfer(auto& archive) { archive("d", d)("damage", damage); }
  };

  std::vector<Family> families;

  void transfer(auto& archive) { archive("families", families); }
};

// A stage is each task's finished units, then the tallies, then perhaps a revision in place of the one given here.
template <class... Tallies>
StoredField migrate(std::string_view bytes, Int64 revision, Tallies... tallies) {
  std::vector<std::map<Int64, Int64>> done;
  const std::string_view rest = unpack(bytes, done, tallies...);
  if (sizeof...(tallies) > 0 && !rest.empty()) unpack(rest, revision);
  StoredField stage;
  Archive archive(stage, Archive::writing);
  archive("revision", revision)("done", done);
  (tallies.transfer(archive), ...);
  return stage;
}

}  // namespace
}  // namespace format_1

Checkpoint migrate_format_1(std::string_view body) {
  using format_1::migrate;
  Checkpoint checkpoint;
  std::map<std::string, Bytes> stages;
  unpack(body, checkpoint.identity, checkpoint.settings, checkpoint.sources, stages);
  for (const auto& [name, bytes] : stages) {
    if (name == "sweep") checkpoint.stages[name] = migrate(bytes, 0, format_1::Sweep{});
    if (name == "learners") checkpoint.stages[name] = migrate(bytes, 0, format_1::Learners{});
    if (name == "damage") checkpoint.stages[name] = migrate(bytes, 1, format_1::Fits{});
    if (name == "fits") checkpoint.stages.emplace("damage", migrate(bytes, 0));  // 0.2's, whose tallies are of no use
  }
  return checkpoint;
}

}  // namespace qflip
