// The learning rules. The command line's choices, the engines' kernels, doctor's checks and the manual's table all
// follow from this list. A rule's update is in its own header, which specialises Rule<Algorithm>.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace qflip {

// What a rule does, and which options it takes.
enum class Trait : std::uint16_t {
  controls = 1 << 0,        // learns action values, and acts on them; the others evaluate a given policy
  step_size = 1 << 1,       // takes α and its decay
  average = 1 << 2,         // can report the mean of its iterates
  lambda = 1 << 3,          // takes λ
  n_step = 1 << 4,          // takes n
  eta = 1 << 5,             // has second weights, whose step is η·α
  behaviour = 1 << 6,       // can evaluate one policy while another acts
  iid = 1 << 7,             // can learn from independent transitions, if λ is 0
  network = 1 << 8,         // can train a value network
  replay = 1 << 9,          // can replay stored transitions, if λ is 0
  target_period = 1 << 10,  // can bootstrap from a copy of its network
  least_squares = 1 << 11,  // solves linear equations, with a ridge; a table must be given as sparse features
  batch = 1 << 12,          // refits its stored transitions now and then
  needs_ends = 1 << 13,     // every episode must end, and none may be cut
  offline = 1 << 14,        // learns only when an episode ends or is cut
};

constexpr Trait operator|(Trait a, Trait b) { return static_cast<Trait>(static_cast<int>(a) | static_cast<int>(b)); }

// Where a rule's expected update is zero, with linear features.
enum class FixedPoint : std::uint8_t {
  projection,  // the best fit to the true values
  td,          // of the projected λ-return
  n_step,      // of the projected n-step return
  emphatic,    // as td, with states weighted by their emphasis
  residual,    // the least mean square TD error
  optimal,     // Q*, in a table
  exploring,   // the values of the best policy that explores, in a table
  none,
};

// RULE(enumerator, name, fixed point, traits, summary).
// clang-format off
#define QFLIP_FOR_EACH_RULE(RULE) \
  RULE(true_value, "true-value", projection, step_size | average | behaviour | iid | network, "Regression on the true values") \
  RULE(mc, "mc", projection, step_size | average | behaviour | iid | network | needs_ends, "Every-visit Monte Carlo") \
  RULE(td, "td", td, step_size | average | lambda | behaviour | iid | network | replay, "TD(λ), with accumulating traces") \
  RULE(residual, "residual", residual, step_size | average | behaviour | iid, "The residual gradient") \
  RULE(lstd, "lstd", td, least_squares | lambda | behaviour | iid, "LSTD(λ)") \
  RULE(rlstd, "rlstd", td, least_squares | lambda | behaviour | iid, "Recursive LSTD(λ)") \
  RULE(q, "q", optimal, controls | step_size | average | lambda | network | replay | target_period, "Q-learning, and Watkins's Q(λ)") \
  RULE(sarsa, "sarsa", exploring, controls | step_size | average | lambda, "SARSA(λ)") \
  RULE(residual_q, "residual-q", none, controls | step_size | average, "The residual gradient of Q-learning") \
  RULE(n_step, "n-step", n_step, step_size | average | n_step, "n-step TD") \
  RULE(lambda_return, "lambda-return", td, step_size | lambda | offline, "The offline λ-return") \
  RULE(true_online, "true-online", td, step_size | average | lambda, "True online TD(λ)") \
  RULE(gtd2, "gtd2", td, step_size | average | lambda | eta | behaviour | iid, "GTD2(λ)") \
  RULE(tdc, "tdc", td, step_size | average | lambda | eta | behaviour | iid, "TD(λ) with a gradient correction") \
  RULE(tdrc, "tdrc", td, step_size | average | lambda | eta | behaviour | iid, "TDC with a regularised correction") \
  RULE(etd, "etd", emphatic, step_size | average | lambda | behaviour, "Emphatic TD(λ)") \
  RULE(expected_sarsa, "expected-sarsa", exploring, controls | step_size | average, "Expected SARSA") \
  RULE(double_q, "double-q", optimal, controls | step_size, "Double Q-learning") \
  RULE(lspi, "lspi", optimal, controls | least_squares | batch, "Least-squares policy iteration") \
  RULE(fitted_q, "fitted-q", optimal, controls | least_squares | batch, "Fitted Q-iteration")
// clang-format on

#define QFLIP_ENUMERATOR(enumerator, ...) enumerator,
enum class Algorithm : std::uint8_t { QFLIP_FOR_EACH_RULE(QFLIP_ENUMERATOR) };
#undef QFLIP_ENUMERATOR

struct RuleInfo {
  Algorithm algorithm;
  std::string_view name;
  FixedPoint fixed_point;
  Trait traits;
  std::string_view summary;

  // Any of them, if several are joined by |.
  [[nodiscard]] constexpr bool has(Trait trait) const {
    return (static_cast<int>(traits) & static_cast<int>(trait)) != 0;
  }
};

// In the order of Algorithm.
inline constexpr std::array all_rules = [] {
  using enum Trait;
#define QFLIP_INFO(enumerator, name, fixed_point, traits, summary) \
  RuleInfo{Algorithm::enumerator, name, FixedPoint::fixed_point, traits, summary},
  return std::array{QFLIP_FOR_EACH_RULE(QFLIP_INFO)};
#undef QFLIP_INFO
}();

constexpr const RuleInfo& rule_info(Algorithm algorithm) { return all_rules[static_cast<std::size_t>(algorithm)]; }
constexpr bool has_trait(Algorithm algorithm, Trait trait) { return rule_info(algorithm).has(trait); }
constexpr bool learns_control(Algorithm algorithm) { return has_trait(algorithm, Trait::controls); }
constexpr bool is_least_squares(Algorithm algorithm) { return has_trait(algorithm, Trait::least_squares); }

}  // namespace qflip
