#include "host/runs/options.hpp"

#include <charconv>
#include <cstring>

#include "host/input/file.hpp"

namespace qflip {

Field flag_field(std::string name, std::string help) { return {std::move(name), FieldType::flag, "", std::move(help)}; }

Field number_field(std::string name, std::string placeholder, Range range, std::string help, std::string fallback) {
  return {std::move(name), FieldType::number, std::move(placeholder), std::move(help), std::move(fallback), range};
}

Field list_field(std::string name, Range range, std::string help, std::string fallback) {
  return {std::move(name), FieldType::numbers, "LIST", std::move(help), std::move(fallback), range};
}

Field choice_field(std::string name, std::vector<std::string> choices, std::string help, std::string fallback) {
  help += fmt::format(": {}", fmt::join(choices, ", "));
  return {std::move(name), FieldType::choice, "NAME", std::move(help), std::move(fallback), {}, std::move(choices)};
}

Field choices_field(std::string name, std::vector<std::string> choices, std::string help, std::string fallback) {
  Field field = choice_field(std::move(name), std::move(choices), std::move(help), std::move(fallback));
  field.type = FieldType::choices;
  field.placeholder = "LIST";
  return field;
}

std::vector<Field> concatenate(const std::vector<std::vector<Field>>& groups) {
  std::vector<Field> all;
  for (const auto& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

std::string shell_word(const std::string& word) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || std::strchr("-_.,:/=+", c) != nullptr; };
  const bool bare = !word.empty() && std::ranges::all_of(word, plain);
  return bare ? word : fmt::format("'{}'", fmt::join(split(word, '\''), R"('\'')"));
}

std::string spell_command_line(const CommandInfo& command, const Given& given) {
  std::string line = "qflip " + command.name;
  for (const Field& field : command.fields) {
    if (!given.contains(field.name)) continue;
    const std::string& text = given.at(field.name);
    if (field.type == FieldType::flag) {
      if (lowercase(text) == "true") line += " --" + field.name;
      continue;
    }
    for (const std::string_view word : split(text, '\n'))
      line += (field.name == command.positional ? " " : " --" + field.name + ' ') + shell_word(std::string(word));
  }
  return line;
}

Options::Options(const std::vector<Field>& fields, Given given) : fields_(fields), given_(std::move(given)) {
  for (const Field& field : fields) {
    const std::string& name = field.name;
    if (!given_.contains(name)) {
      if (!field.fallback.empty()) defaults_[name] = field.fallback;
      continue;
    }
    if (name == "seed") (void)seed();
    if (field.type == FieldType::flag) (void)flag(name);
    if (field.type == FieldType::number) (void)number(name);
    if (field.type == FieldType::numbers) (void)list(name);
    if (field.type == FieldType::choice) (void)choice<int>(name);
    if (field.type == FieldType::choices) (void)choices(name);
  }
}

bool Options::declares(const std::string& name) const { return std::ranges::count(fields_, name, &Field::name) > 0; }

const Field& Options::field(const std::string& name) const {
  if (!declares(name)) throw std::logic_error(name + " is not among the command's fields");
  return *std::ranges::find(fields_, name, &Field::name);
}

int Options::find_choice(const std::string& name, std::string_view word) const {
  const Field& own = field(name);
  const auto found = std::ranges::find(own.choices, lowercase(trim(word)));
  if (found != own.choices.end()) return static_cast<int>(found - own.choices.begin());
  throw InputError("`{}`: expected {} of {}, but got {}", name, own.type == FieldType::choices ? "any" : "one",
                   fmt::join(own.choices, ", "), quote(word));
}

std::vector<int> Options::choices(const std::string& name) const {
  std::vector<int> places;
  for (const std::string_view word : split(text(name), ',')) places.push_back(find_choice(name, word));
  return places;
}

std::vector<std::string> Options::inputs(const std::string& name) const {
  // A file's name may have several lines too.
  return input_exists(text(name)) ? std::vector{text(name)} : as_strings(split(text(name), '\n'));
}

const std::string& Options::text(const std::string& name) const {
  if (given(name)) return given_.at(name);
  if (!defaults_.contains(name)) throw InputError("`{}` is required", name);
  return defaults_.at(name);
}

bool Options::flag(const std::string& name) const {
  const std::string word = given(name) ? lowercase(text(name)) : "false";
  if (word != "true" && word != "false")
    throw InputError("`{}`: expected one of false, true, but got {}", name, quote(text(name)));
  return word == "true";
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
