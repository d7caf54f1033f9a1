#include "host/library/call.hpp"

#include "host/checks/commands.hpp"
#include "host/checks/doctor/doctor.hpp"
#include "host/experiments/commands.hpp"
#include "host/input/file.hpp"
#include "host/input/inputs.hpp"
#include "host/interruption.hpp"
#include "host/library/config.hpp"
#include "host/library/drawing.hpp"
#include "host/runs/identity.hpp"

namespace qflip {
namespace {

const std::vector<Command>& all_commands() {
  static const std::vector<Command> all = [] {
    std::vector<Command> list = {sweep_command(),   solve_command(),     learn_command(),
                                 project_command(), landscape_command(), reproduce_command(),
                                 report_command(),  bench_command(),     doctor_command()};
    for (Command& command : list) command.fields = concatenate({command.fields, common_fields()});
    return list;
  }();
  return all;
}

// An array goes among the inputs, under a name that stands for it.
std::string spell_value(const Field& field, const Value& value, Inputs& inputs) {
  const bool repeats = field.type == FieldType::inputs;
  if (value.items.empty()) throw InputError("`{}`: expected at least one value", field.name);
  std::vector<std::string> words;
  for (const auto& item : value.items) {
    if (const auto* text = std::get_if<std::string>(&item)) {
      words.push_back(*text);
      continue;
    }
    if (!repeats && (field.type != FieldType::input || value.items.size() > 1))
      throw InputError("`{}` takes {}", field.name, field.type == FieldType::input ? "only one array" : "no array");
    const auto& array = std::get<Array>(item);
    const std::string& name = array.name.empty() ? field.name : array.name;
    if (name.find_first_of("\n/") != std::string::npos)
      throw InputError("`{}`: {} is no name for an array", field.name, quote(name));
    std::string word = array.name.empty() && !words.empty() ? fmt::format("<{} {}>", name, words.size() + 1)
                                                            : fmt::format("<{}>", name);
    for (int k = 2; !inputs.arrays.emplace(word, array).second; ++k) word = fmt::format("<{} {}>", name, k);
    words.push_back(word);
  }
  return fmt::to_string(fmt::join(words, repeats ? "\n" : ","));
}

// `source` begins a message about them.
Given spell_settings(const Command& command, const Settings& settings, const std::string& source, Inputs& inputs) {
  Given given;
  for (const auto& [key, value] : settings) {
    const std::string name = field_spelling(key);
    const auto field = std::ranges::find_if(command.fields, [&](const Field& known) {
      return known.name == name || (known.alias == name && !name.empty());
    });
    if (field == command.fields.end())
      throw InputError("{} sets {}, which is not an option of {}", source, quote(key), command.name);
    if (!given.emplace(field->name, spell_value(*field, value, inputs)).second)
      throw InputError("{} sets {} twice", source, quote(field->name));
  }
  return given;
}

// The settings of a stored run name its arrays, but do not hold them.
void require_arrays(const std::vector<Field>& fields, const Options& options) {
  for (const Field& field : fields) {
    if ((field.type != FieldType::input && field.type != FieldType::inputs) || !options.given(field.name)) continue;
    for (const std::string& word : options.inputs(field.name)) {
      if (word.starts_with('<') && word.ends_with('>') && !input_exists(word))
        throw InputError("`{}`: {} was an array, which a run does not store; repeat the call that gave it", field.name,
                         word);
    }
  }
}

}  // namespace

Value::Value(double number) : items{fmt::to_string(number)} {}

const std::vector<CommandInfo>& commands() {
  static const std::vector<CommandInfo> all(all_commands().begin(), all_commands().end());
  return all;
}

Result call(const std::string& command, const Settings& settings, Caller caller) {
  const auto found = std::ranges::find(all_commands(), command, &Command::name);
  if (found == all_commands().end()) throw InputError("there is no command {}", quote(command));
  const StopScope stop(caller.control.stop);
  Inputs inputs;
  Given given = spell_settings(*found, settings, "the call", inputs);
  if (caller.command_line.empty()) caller.command_line = spell_command_line(*found, given);
  if (given.contains("config")) {
    const std::string path = given["config"];
    given.merge(spell_settings(*found, read_config(path, command), "`config`: " + path, inputs));
  }
  if (given.contains("resume") && Options(found->fields, given).flag("resume")) recall_settings(command, given);

  const Options options(found->fields, given);
  require_arrays(found->fields, options);
  Run run(command, options, caller, self_checks);
  found->execute(options, run);
  draw_plots(run);
  return run.finish();
}

Result run(const std::string& command, const Settings& settings, const Control& control) {
  return call(command, settings, {control});
}

}  // namespace qflip
