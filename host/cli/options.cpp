#include "host/cli/options.hpp"

#include <charconv>
#include <cstring>
#include <regex>

namespace qflip {

std::vector<OptionSpec> concatenate(const std::vector<std::vector<OptionSpec>>& groups) {
  std::vector<OptionSpec> all;
  for (const auto& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

std::string spell_as_flags(const std::string& message) {
  return std::regex_replace(message, std::regex("`([a-z-]+)`"), "--$1");
}

std::string shell_word(const std::string& word) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || std::strchr("-_.,:/=+", c) != nullptr; };
  const bool bare = !word.empty() && std::ranges::all_of(word, plain);
  return bare ? word : fmt::format("'{}'", fmt::join(split(word, '\''), R"('\'')"));
}

Options::Options(const std::vector<OptionSpec>& specs, std::map<std::string, std::string> given)
    : given_(std::move(given)) {
  for (const OptionSpec& spec : specs) {
    declared_.insert(spec.name);
    if (!spec.fallback.empty() && !given_.contains(spec.name)) defaults_[spec.name] = spec.fallback;
  }
}

const std::string& Options::text(const std::string& name) const {
  if (given(name)) return given_.at(name);
  if (!defaults_.contains(name)) throw InputError("`{}` is required; see --help", name);
  return defaults_.at(name);
}

bool Options::flag(const std::string& name) const {
  constexpr std::array<std::string_view, 2> names = {"false", "true"};
  return given(name) && choice<bool>(name, names);
}

Uint64 Options::seed() const {
  const std::string_view digits = trim(text("seed"));
  Uint64 seed = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), seed);
  if (error == std::errc{} && end == digits.end()) return seed;
  const double written = to_number(digits).value_or(-1);
  if (written >= 0 && written < 0x1p53 && written == std::floor(written)) return static_cast<Uint64>(written);
  throw InputError("`seed`: expected a whole number from 0 to {}, but got {}", UINT64_MAX, quote(digits));
}

void Options::allow_only_if(bool applies, const std::string& name, std::string_view condition) const {
  if (!applies && given(name)) throw InputError("`{}` applies only {}", name, condition);
}

}  // namespace qflip
