// The Q-tables that `project` fits, with their weights.
#pragma once

#include <filesystem>

#include "host/experiments/learn/settings.hpp"
#include "host/model/mdp/mdp.hpp"
#include "host/runs/scheduler.hpp"

namespace qflip {

struct QTable {
  std::vector<double> q;        // by pair, as costs
  std::vector<double> weights;  // by state, summing to 1
  // By pair: how far its computation may have moved a value. A user's values have none.
  std::vector<double> errors = std::vector<double>(q.size());
};

enum class Weighting : std::uint8_t { uniform, visits };

// The ε of Sabes's learners, and of the optimal policy whose visits weigh an exact table.
inline constexpr double target_epsilon = 0.3;

QTable exact_table(const Mdp& mdp, Weighting weighting, double epsilon = target_epsilon);

// The mean over the start states of the best Q-value, as a cost.
double start_value(const Mdp& mdp, const QTable& table);

// Tabular Q-learning, with ε = .3 and 30,000 episodes unless the settings say otherwise.
LearnSettings with_target_defaults(LearnSettings settings);

struct SettingResult;

// One for each agent. The learners must have kept their tables.
std::vector<QTable> learned_tables(const Mdp& mdp, const SettingResult& learned, Weighting weighting);

// A user's table, as an MDP in which every available action ends the episode.
struct GivenTable {
  Mdp mdp;
  QTable table;
};

// A file of `features` may settle whether a first row of 0, 1, 2… is a header.
GivenTable read_table(const std::filesystem::path& q, bool maximises, const std::optional<std::string>& weights,
                      const std::filesystem::path& features = {});

}  // namespace qflip
