// For libFuzzer, through scripts/fuzz. The first byte picks a parser, which may throw an InputError and nothing else.
#include <cstdlib>

#include "host/errors.hpp"
#include "host/model/exact/policy.hpp"
#include "host/model/features/spec.hpp"
#include "host/model/mdp/mdp_file.hpp"

namespace qflip {
namespace {

void require_consistent(const Matrix& matrix) {
  if (matrix.rows < 1 || matrix.columns < 1 || std::ssize(matrix.values) != matrix.rows * matrix.columns) std::abort();
}

void parse(char kind, const std::string& text) {
  static const Mdp mdp = assemble_mdp({{0, 0, 1, 1, 1}, {0, 2, 2, 1, 1}, {1, 1, 2, 1, 1}}, false);
  switch (kind) {
    case 'c': return require_consistent(parse_csv(text, "f"));
    case 'g': return require_consistent(parse_csv(text, "f", {{1, 3}, Gaps::allowed}));
    case 'n': return require_consistent(parse_npy(text, "f"));
    case 't': return (void)parse_track(text, "f");
    case 'm': return (void)parse_mdp(text, "f");
    case 'l': return (void)parse_list("--x", text, {-1e300, 1e300});
    case 'p': return (void)policy_of_table(mdp, parse_csv(text, "f", {{mdp.states}, Gaps::allowed}));
    case 'f': {
      const FeatureSpec spec = parse_feature_specs(text).back();
      (void)spec.count("d", 1, 1e12);
      return (void)spec.widths();
    }
    default: return;
  }
}

}  // namespace
}  // namespace qflip

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    if (size > 0) qflip::parse(data[0], {data + 1, size - 1});
  } catch (const qflip::InputError&) {
    return 0;
  }
  return 0;
}
