// A command's fields, and the values that they have in one run.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "host/errors.hpp"
#include "host/input/text.hpp"

namespace qflip {

Field flag_field(std::string name, std::string help);
Field number_field(std::string name, std::string placeholder, Range range, std::string help, std::string fallback = "");
Field list_field(std::string name, Range range, std::string help, std::string fallback = "");
Field choice_field(std::string name, std::vector<std::string> choices, std::string help, std::string fallback = "");
Field choices_field(std::string name, std::vector<std::string> choices, std::string help, std::string fallback = "");

template <class Names>
std::vector<std::string> as_strings(const Names& names) {
  return {names.begin(), names.end()};
}

std::vector<Field> concatenate(const std::vector<std::vector<Field>>& groups);

// As a shell would need it typed.
std::string shell_word(const std::string& word);

// By field, the value as it would be typed. A flag is "true" or "false". Repeated inputs have a line each.
using Given = std::map<std::string, std::string>;

std::string spell_command_line(const CommandInfo& command, const Given& given);

class Options {
 public:
  // Refers to the fields. Throws an InputError if a value is not of its field's type, or is out of its range.
  Options(const std::vector<Field>& fields, Given given);

  [[nodiscard]] bool declares(const std::string& name) const;
  [[nodiscard]] bool given(const std::string& name) const { return given_.contains(name); }
  [[nodiscard]] bool has(const std::string& name) const { return given(name) || defaults_.contains(name); }
  [[nodiscard]] const Given& all_given() const { return given_; }
  [[nodiscard]] const Given& defaults() const { return defaults_; }

  // These throw an InputError if the value is missing.
  [[nodiscard]] const std::string& text(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> inputs(const std::string& name) const;
  [[nodiscard]] bool flag(const std::string& name) const;
  [[nodiscard]] Uint64 seed() const;

  template <class T = double>
  [[nodiscard]] T number(const std::string& name) const {
    return static_cast<T>(parse_number(field_name(name), text(name), field(name).range));
  }

  template <class T = double>
  [[nodiscard]] std::optional<T> optional_number(const std::string& name) const {
    return given(name) ? std::optional(number<T>(name)) : std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> optional_text(const std::string& name) const {
    return given(name) ? std::optional(text(name)) : std::nullopt;
  }

  // Empty if the option is absent and has no default.
  template <class T = double>
  [[nodiscard]] std::vector<T> list(const std::string& name) const {
    if (!has(name)) return {};
    const std::vector<double> values = parse_list(field_name(name), text(name), field(name).range);
    return std::vector<T>(values.begin(), values.end());
  }

  // The field's choices are in the order of the enumerators.
  template <class Enum>
  [[nodiscard]] Enum choice(const std::string& name) const {
    return static_cast<Enum>(find_choice(name, text(name)));
  }

  // Their places among the field's choices, in the order given.
  [[nodiscard]] std::vector<int> choices(const std::string& name) const;

  // Those of `items` whose `name` the option lists, in their own order; all of them if it is absent.
  template <class Item>
  [[nodiscard]] std::vector<Item> pick(const std::string& option, std::vector<Item> items) const {
    if (!given(option)) return items;
    const std::vector<int> wanted = choices(option);
    std::erase_if(items,
                  [&](const Item& item) { return std::ranges::count(wanted, find_choice(option, item.name)) == 0; });
    return items;
  }

  // Refuses an option that would have no effect.
  void allow_only_if(bool applies, const std::string& name, std::string_view condition) const;

 private:
  [[nodiscard]] const Field& field(const std::string& name) const;
  [[nodiscard]] int find_choice(const std::string& name, std::string_view word) const;

  const std::vector<Field>& fields_;
  Given given_;
  Given defaults_;
};

// A field that stands for a member of a struct of settings: a flag, text, a number or a list, optional or not.
template <class Settings>
struct Member {
  Field field;
  std::function<void(const Options&, Settings&)> read = [](const Options&, Settings&) {};
  std::function<void(const Settings&)> check = [](const Settings&) {};  // for callers who fill the struct themselves

  // One that its command reads by hand.
  Member(Field unbound) : field(std::move(unbound)) {}

  template <class T>
  Member(Field bound, T Settings::* member) : field(std::move(bound)) {
    read = [name = field.name, member](const Options& options, Settings& settings) {
      if (options.has(name)) read_value(options, name, settings.*member);
    };
    check = [name = field_name(field.name), range = field.range, member](const Settings& settings) {
      check_value(name, range, settings.*member);
    };
  }

 private:
  template <class T>
  static void read_value(const Options& options, const std::string& name, T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = options.flag(name);
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = options.text(name);
    } else if constexpr (std::is_enum_v<T>) {
      value = options.choice<T>(name);
    } else if constexpr (std::is_arithmetic_v<T>) {
      value = options.number<T>(name);
    } else if constexpr (requires { value.has_value(); }) {
      read_value(options, name, value.emplace());
    } else {
      value = options.list<typename T::value_type>(name);
    }
  }

  template <class T>
  static void check_value(const std::string& name, Range range, const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      range.require(name, static_cast<double>(value));
    } else if constexpr (requires { value.has_value(); }) {
      if (value) check_value(name, range, *value);
    } else if constexpr (!std::is_same_v<T, std::string> && !std::is_enum_v<T>) {
      for (const auto item : value) check_value(name, range, item);
    }
  }
};

template <class Settings>
std::vector<Field> fields_of(const std::vector<Member<Settings>>& members) {
  std::vector<Field> fields(members.size());
  std::ranges::transform(members, fields.begin(), &Member<Settings>::field);
  return fields;
}

}  // namespace qflip
