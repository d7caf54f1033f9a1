#include "host/model/features/spec.hpp"

#include <algorithm>
#include <set>

#include "host/errors.hpp"
#include "host/input/file.hpp"

namespace qflip {
namespace {

constexpr std::size_t most_combinations = 2'500;

struct FamilyName {
  std::string_view name;
  std::vector<std::string> parameters;
};

// In the order of Family.
const std::vector<FamilyName>& family_names() {
  static const std::vector<FamilyName> names = {{"tabular", {}},
                                                {"aggregate", {"d"}},
                                                {"hat", {"d"}},
                                                {"rbf", {"d", "width"}},
                                                {"tile", {"tilings", "tiles"}},
                                                {"poly", {"degree"}},
                                                {"fourier", {"order"}},
                                                {"random", {"d"}}};
  return names;
}

[[noreturn]] void refuse_combinations() {
  throw InputError("`features`: more than {} combinations", most_combinations);
}

// A word without "=" continues the list before it.
std::map<std::string, std::vector<std::string>> read_parameters(std::string_view text, const FamilyName& family) {
  std::map<std::string, std::vector<std::string>> lists;
  std::set<std::pair<std::string, std::string>> seen;
  std::size_t listed = 0;
  std::string name;
  for (std::string_view word : text.empty() ? std::vector<std::string_view>{} : split(text, ',')) {
    if (const std::size_t equals = word.find('='); equals != std::string_view::npos) {
      name = trim(word.substr(0, equals));
      word.remove_prefix(equals + 1);
    }
    if (std::ranges::find(family.parameters, name) == family.parameters.end()) {
      throw InputError("`features`: {} takes {}{}, but got {}", family.name, fmt::join(family.parameters, "= and "),
                       family.parameters.empty() ? "no parameters" : "=", quote(text));
    }
    const auto add = [&](const std::string& value) {
      // Repeats count here, so that they cannot take unbounded time.
      if (++listed > 4 * most_combinations) refuse_combinations();
      const std::optional<double> number = to_number(value);
      if (seen.emplace(name, number ? fmt::format("{}", *number) : value).second) lists[name].push_back(value);
    };
    if (word.find(':') == std::string_view::npos) {
      add(std::string(word));
      continue;
    }
    for (const double value : parse_list("`features` " + name, word, {0, 1e9})) add(fmt::format("{}", value));
  }
  return lists;
}

std::vector<double> listed_widths(const FeatureSpec& spec, Range range) {
  if (!spec.parameters.contains("width"))
    throw InputError("`features`: {} needs width=, in the units of the coordinates", quote(spec.text));
  std::vector<double> widths;
  for (const std::string_view part : split(spec.parameters.at("width"), '/'))
    widths.push_back(parse_number("`features` width", part, range));
  return widths;
}

}  // namespace

int FeatureSpec::count(const std::string& name, int low, double high) const {
  const Range range = Range::counts(low, std::min<double>(high, INT32_MAX));
  if (!parameters.contains(name)) throw InputError("`features`: {} needs {}=, {}", quote(text), name, range.describe());
  return static_cast<int>(parse_number("`features` " + name, parameters.at(name), range));
}

void FeatureSpec::check_coordinates() const {
  if (coordinates && !uses_coordinates())
    throw InputError("`coordinates` applies only to `features` rbf, tile, poly and fourier");
}

std::array<double, 3> FeatureSpec::widths() const {
  std::vector<double> listed = listed_widths(*this, {0.01, 1e9});
  if (listed.size() > 3) throw InputError("`features` width: expected one width, or position/velocity/action");
  listed.resize(3, listed.back());
  return {listed[0], listed[1], listed[2]};
}

std::vector<double> FeatureSpec::widths_of_axes(int axes) const {
  std::vector<double> listed = listed_widths(*this, Range::above(0, 1e300));
  if (listed.size() > 1 && std::ssize(listed) != axes)
    throw InputError("`features` width: expected one width, or one for each of the {} coordinates, as in 2/0.5", axes);
  listed.resize(axes, listed.back());
  return listed;
}

std::vector<FeatureSpec> parse_feature_specs(const std::string& text) {
  const std::string lower = lowercase(text);
  const std::string name = lower.substr(0, lower.find(':'));
  const auto family = std::ranges::find(family_names(), name, &FamilyName::name);
  if (family == family_names().end()) {
    if (input_exists(text)) return {{Family::file, text}};
    throw InputError(
        "`features`: expected tabular, aggregate, hat, rbf, tile, poly, fourier, random or a file, but there is no "
        "file {}",
        quote(text));
  }
  std::vector<FeatureSpec> specs = {{static_cast<Family>(family - family_names().begin()), text}};
  for (const auto& [parameter, values] :
       read_parameters(lower.substr(std::min(name.size() + 1, lower.size())), *family)) {
    if (specs.size() * values.size() > most_combinations) refuse_combinations();
    std::vector<FeatureSpec> extended;
    for (const FeatureSpec& spec : specs) {
      for (const std::string& value : values) extended.emplace_back(spec).parameters[parameter] = value;
    }
    specs = std::move(extended);
  }
  return specs;
}

FeatureSpec parse_feature_spec(const std::string& text) {
  const std::vector<FeatureSpec> specs = parse_feature_specs(text);
  if (specs.size() > 1)
    throw InputError("`features`: this command takes one value for each parameter, but got {}", quote(text));
  return specs.front();
}

}  // namespace qflip
