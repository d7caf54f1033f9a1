// A command's options: how they are declared, and how their values are read.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "host/errors.hpp"
#include "host/input/text.hpp"

namespace qflip {

struct OptionSpec {
  std::string name;   // without the dashes
  std::string value;  // what the help calls the value; empty for a flag
  std::string help;
  std::string fallback;  // the default; empty if there is none
};

std::vector<OptionSpec> concatenate(const std::vector<std::vector<OptionSpec>>& groups);

// Turns each `field` of a message into --field.
std::string spell_as_flags(const std::string& message);

// As a shell would need it typed.
std::string shell_word(const std::string& word);

class Options {
 public:
  // `given` has the options from the command line and the config file. A flag is "true" or "false".
  Options(const std::vector<OptionSpec>& specs, std::map<std::string, std::string> given);

  [[nodiscard]] bool declares(const std::string& name) const { return declared_.contains(name); }
  [[nodiscard]] bool given(const std::string& name) const { return given_.contains(name); }
  [[nodiscard]] const std::map<std::string, std::string>& all_given() const { return given_; }
  [[nodiscard]] const std::map<std::string, std::string>& defaults() const { return defaults_; }

  // These throw an InputError if the value is missing or bad.
  [[nodiscard]] const std::string& text(const std::string& name) const;
  [[nodiscard]] bool flag(const std::string& name) const;
  [[nodiscard]] Uint64 seed() const;

  template <class T = double>
  [[nodiscard]] T number(const std::string& name, Range range) const {
    return static_cast<T>(parse_number(field_name(name), text(name), range));
  }

  template <class T = double>
  [[nodiscard]] std::optional<T> optional_number(const std::string& name, Range range) const {
    return given(name) ? std::optional(number<T>(name, range)) : std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> optional_text(const std::string& name) const {
    return given(name) ? std::optional(text(name)) : std::nullopt;
  }

  // Empty if the option is absent and has no default.
  template <class T = double>
  [[nodiscard]] std::vector<T> list(const std::string& name, Range range) const {
    if (!given(name) && !defaults_.contains(name)) return {};
    const std::vector<double> values = parse_list(field_name(name), text(name), range);
    return std::vector<T>(values.begin(), values.end());
  }

  // `names` are in the order of the enumerators.
  template <class Enum>
  [[nodiscard]] Enum choice(const std::string& name, std::span<const std::string_view> names) const {
    const auto found = std::ranges::find(names, lowercase(text(name)));
    if (found == names.end()) {
      throw InputError("`{}`: expected one of {}, but got {}", name, fmt::join(names, ", "), quote(text(name)));
    }
    return static_cast<Enum>(found - names.begin());
  }

  // Those of `items` whose `name` the option lists, in their own order; all of them if it is absent.
  template <class Item>
  [[nodiscard]] std::vector<Item> pick(const std::string& option, std::vector<Item> items) const {
    if (!given(option)) return items;
    std::vector<std::string> known(items.size());
    std::ranges::transform(items, known.begin(), &Item::name);
    const std::string names = lowercase(text(option));
    const std::vector<std::string_view> wanted = split(names, ',');
    for (const std::string_view name : wanted) {
      if (std::ranges::find(known, name) == known.end())
        throw InputError("{}: expected any of {}, but got {}", option, fmt::join(known, ", "), quote(name));
    }
    std::erase_if(items, [&](const Item& item) { return std::ranges::find(wanted, item.name) == wanted.end(); });
    return items;
  }

  // Refuses an option that would have no effect.
  void allow_only_if(bool applies, const std::string& name, std::string_view condition) const;

 private:
  std::set<std::string> declared_;
  std::map<std::string, std::string> given_;
  std::map<std::string, std::string> defaults_;
};

}  // namespace qflip
