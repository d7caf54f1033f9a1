// Every rule, and the way from an Algorithm that is known at run time to its code.
#pragma once

#include <type_traits>

#include "kernels/learn/rules/double_q.hpp"
#include "kernels/learn/rules/etd.hpp"
#include "kernels/learn/rules/expected_sarsa.hpp"
#include "kernels/learn/rules/fitted_q.hpp"
#include "kernels/learn/rules/gradient_td.hpp"
#include "kernels/learn/rules/lambda_return.hpp"
#include "kernels/learn/rules/lspi.hpp"
#include "kernels/learn/rules/lstd.hpp"
#include "kernels/learn/rules/mc.hpp"
#include "kernels/learn/rules/n_step.hpp"
#include "kernels/learn/rules/q.hpp"
#include "kernels/learn/rules/residual.hpp"
#include "kernels/learn/rules/residual_q.hpp"
#include "kernels/learn/rules/sarsa.hpp"
#include "kernels/learn/rules/td.hpp"
#include "kernels/learn/rules/true_online.hpp"
#include "kernels/learn/rules/true_value.hpp"

namespace qflip {

template <Algorithm A>
using AlgorithmConstant = std::integral_constant<Algorithm, A>;

// Calls use(AlgorithmConstant<algorithm>{}).
template <class Use>
void with_rule(Algorithm algorithm, Use use) {
#define QFLIP_CASE(enumerator, ...) \
  case Algorithm::enumerator: return use(AlgorithmConstant<Algorithm::enumerator>{});
  switch (algorithm) { QFLIP_FOR_EACH_RULE(QFLIP_CASE) }
#undef QFLIP_CASE
}

}  // namespace qflip
