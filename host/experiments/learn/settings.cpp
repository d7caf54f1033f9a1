#include "host/experiments/learn/settings.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "host/experiments/learn/fields.hpp"

namespace qflip {

std::vector<std::string> rule_names() {
  std::vector<std::string> names;
  for (const RuleInfo& rule : all_rules) names.emplace_back(rule.name);
  return names;
}

std::string rules_with(Trait trait) {
  std::vector<std::string_view> names;
  for (const RuleInfo& rule : all_rules) {
    if (rule.has(trait)) names.push_back(rule.name);
  }
  const std::string_view last = names.back();
  names.pop_back();
  return fmt::format("{}{}{}", fmt::join(names, ", "), names.empty() ? "" : " and ", last);
}

std::string feature_label(const FeatureSpec& spec) {
  const auto is_list =
      std::ranges::count(spec.text, ',') >= std::ssize(spec.parameters) || std::ranges::count(spec.text, ':') > 1;
  if (spec.parameters.empty() || !is_list) return spec.text;
  const std::string typed = lowercase(spec.text);
  std::vector<std::pair<std::string, std::string>> parameters(spec.parameters.begin(), spec.parameters.end());
  std::ranges::sort(parameters, {}, [&](const auto& parameter) { return typed.find(parameter.first + '='); });
  std::string label = typed.substr(0, typed.find(':') + 1);
  for (const auto& [name, value] : parameters) label += fmt::format("{}={},", name, trim(value));
  label.pop_back();
  return label;
}

void require_room_for_results(double settings, int points) {
  if (settings * points <= learn_limits::result_rows) return;
  throw InputError("{} settings and {} `points` make {} rows of results; the limit is {}", settings, points,
                   settings * points, learn_limits::result_rows);
}

double LearnSettings::combinations() const {
  double count = 1;
  for (const std::vector<double>* list : {&alphas, &lambdas, &alpha_decays, &etas, &n_steps})
    count *= static_cast<double>(std::max<std::size_t>(1, list->size()));
  return count;
}

void LearnSettings::check() const {
  namespace limits = learn_limits;
  for (const auto& member : learn_members()) member.check(*this);
  if (alpha_decay) limits::decay.require("`alpha-decay`", *alpha_decay);
  if (temperature) {
    limits::temperature.require("`temperature` START", (*temperature)[0]);
    limits::temperature.require("`temperature` END", (*temperature)[1]);
    limits::share.require("`temperature` DECAY", (*temperature)[2]);
  }

  const auto refuse_if = [](bool conflict, const char* message) {
    if (conflict) throw InputError("{}", message);
  };
  const auto needs = [this](Trait trait, bool given, const char* option) {
    if (given && !rule_has(trait)) throw InputError("{} applies only to `algo` {}", option, rules_with(trait));
  };
  const bool control = learns_control(algorithm);
  const bool traces = std::ranges::any_of(lambdas, [](double lambda) { return lambda > 0; });
  refuse_if(lambdas.empty(), "`lambda`: expected at least one value");
  refuse_if(alpha_decay && !alpha_decays.empty(), "`alpha-decay` is given twice, as one value and as a list");
  refuse_if(episodes && steps, "give one of `episodes` and `steps`");
  if (control && (policy || behaviour || behaviour_epsilon || iid)) {
    throw InputError(
        "{} applies only to evaluation, and {} finds its own policy",
        policy ? "`policy`" : (iid ? "`sampling` iid" : (behaviour ? "`behaviour`" : "`behaviour-epsilon`")),
        rule_info(algorithm).name);
  }
  if (!rule_has(Trait::step_size) && (!alphas.empty() || !decays().empty() || average || init)) {
    throw InputError("{} has no step size, so `alpha`, `alpha-decay`, `average` and `init` do not apply",
                     rule_info(algorithm).name);
  }
  needs(Trait::lambda, traces, "`lambda`");
  needs(Trait::eta, !etas.empty(), "`eta`");
  needs(Trait::n_step, !n_steps.empty(), "`n-step`");
  needs(Trait::average, average, "`average`");
  needs(Trait::behaviour, behaviour || behaviour_epsilon, behaviour ? "`behaviour`" : "`behaviour-epsilon`");
  needs(Trait::iid, iid, "`sampling` iid");
  needs(Trait::network, hidden > 0, "`hidden`");
  needs(Trait::replay, replay > 0, "`replay`");
  needs(Trait::target_period, target_period.has_value(), "`target-period`");
  needs(Trait::batch, batch_size.has_value(), "`batch-size`");
  needs(Trait::batch, batch_period.has_value(), "`batch-period`");
  needs(Trait::batch, batch_iterations.has_value(), "`batch-iterations`");
  needs(Trait::controls, temperature.has_value(), "`explore` boltzmann");
  needs(Trait::controls, greedy_agents.has_value(), "`greedy-agents`");
  refuse_if(temperature && epsilon, "`explore` boltzmann replaces `epsilon`; give one of them");
  refuse_if(decay_by_episode && decays().empty(), "`decay-by-episode` applies only with `alpha-decay`");
  refuse_if(iid && traces, "`sampling` iid needs `lambda` 0, because a trace follows a trajectory");
  refuse_if(iid && (episodes || max_episode_steps), "`sampling` iid has no episodes; give `steps`");
  refuse_if(replay > 0 && traces, "`replay` applies only with `lambda` 0");
  refuse_if(target_period && hidden == 0, "`target-period` applies only with `hidden`");
  refuse_if(init && hidden > 0, "`init` does not apply with `hidden`, since a network starts from random weights");
  refuse_if(weight_curves && hidden > 0, "`weight-curves` does not apply with `hidden`");
  if (rule_has(Trait::needs_ends) && max_episode_steps) {
    throw InputError("`algo` {} needs episodes that end, so `max-episode-steps` does not apply",
                     rule_info(algorithm).name);
  }
  require_room_for_results(combinations(), points);
}

std::vector<Int64> LearnSettings::measuring_points() const {
  std::vector<Int64> readings;
  for (int k = 1; k <= points; ++k) {
    const Int64 at = log_points ? std::llround(std::pow(length(), static_cast<double>(k) / points))
                                : divide_up<Int64>(length() * k, points);
    if (readings.empty() || at > readings.back()) readings.push_back(at);
  }
  return readings;
}

}  // namespace qflip
