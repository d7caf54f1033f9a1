// From the words of a command line and a config file to a command's options, and from its outcome to an exit status.
#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "host/cli/command.hpp"
#include "host/cli/identity.hpp"
#include "host/input/file.hpp"
#include "host/runs/interruption.hpp"
#include "host/version.hpp"

namespace qflip {
namespace {

using Given = std::map<std::string, std::string>;

Given parse_json_config(const std::string& text, const std::string& path, const std::string& command) {
  nlohmann::json config;
  try {
    config = nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    throw InputError("--config: {}: {}", path, error.what());
  }
  if (config.contains("settings")) {
    if (config["command"] != command)
      throw InputError("--config: {} records a run of {}", path, config["command"].dump());
    config = nlohmann::json(config["settings"]);
  }
  const auto spell = [](const nlohmann::json& value) {
    return value.is_string() ? value.get<std::string>() : value.dump();
  };
  Given given;
  for (const auto& [name, value] : config.items()) {
    std::vector<std::string> parts;
    for (const auto& part : value) parts.push_back(spell(part));
    given[name] = fmt::format("{}", fmt::join(parts, ","));
  }
  return given;
}

// A section named after a command holds options for that command alone, and outranks the rest of the file.
Given read_config(const std::string& path, const std::string& command, const std::vector<Command>& commands) {
  const std::string text = read_text(path);
  if (trim(text).starts_with('{')) return parse_json_config(text, path, command);
  std::istringstream stream(text);
  Given given;
  for (const CLI::ConfigItem& item : CLI::ConfigTOML().from_config(stream)) {
    if (item.name == "++" || item.name == "--") continue;  // CLI11's marks for a section's start and end
    const std::string section = item.parents.empty() ? command : lowercase(item.parents.front());
    if (std::ranges::find(commands, section, &Command::name) == commands.end()) {
      throw InputError("--config: {} has a section {}, which is not a command", path, quote(section));
    }
    if (section == command) given[item.name] = fmt::format("{}", fmt::join(item.inputs, ","));
  }
  return given;
}

Options collect_options(const Command& command, const CLI::App& parser, const std::vector<Command>& commands) {
  Given given;
  for (const OptionSpec& spec : command.options) {
    const CLI::Option* option = parser.get_option(spec.name == command.positional ? spec.name : "--" + spec.name);
    if (option->count() > 0) given[spec.name] = fmt::format("{}", fmt::join(option->reduced_results(), ","));
  }
  if (given.contains("config")) {
    for (const auto& [key, value] : read_config(given["config"], command.name, commands)) {
      std::string name = lowercase(key);
      std::ranges::replace(name, '_', '-');
      if (std::ranges::find(command.options, name, &OptionSpec::name) == command.options.end()) {
        throw InputError("--config: {} sets {}, which is not an option of {}", given["config"], quote(key),
                         command.name);
      }
      given.try_emplace(name, value);
    }
  }
  if (Options(command.options, given).flag("resume")) recall_settings(command.name, given);
  return {command.options, given};
}

void declare(CLI::App& app, const Command& command) {
  CLI::App* parser = app.add_subcommand(command.name, command.summary)->footer("Example:\n  " + command.example);
  for (const OptionSpec& spec : command.options) {
    const std::string help =
        spec.fallback.empty() ? spec.help : fmt::format("{} (default: {})", spec.help, spec.fallback);
    if (spec.name == command.positional) {
      parser->add_option(spec.name)->description(help)->expected(0, -1)->allow_extra_args()->take_all();
    } else if (spec.value.empty()) {
      parser->add_flag("--" + spec.name)->description(help);
    } else {
      parser->add_option("--" + spec.name)->description(help)->type_name(spec.value);
    }
  }
}

std::string spell_command_line(int argc, const char* const* argv) {
  std::string line = "qflip";
  for (const char* word : std::span(argv, argc).subspan(1)) line += ' ' + shell_word(word);
  return line;
}

ExitStatus dispatch(int argc, const char* const* argv, const Ranks& ranks) {
  std::vector<Command> commands = {sweep_command(),   solve_command(),     learn_command(),
                                   project_command(), landscape_command(), reproduce_command(),
                                   report_command(),  bench_command(),     doctor_command()};
  CLI::App app("What approximating a value function does to the decisions made from it.", "qflip");
  app.set_version_flag("--version", fmt::format("qflip {} ({})", version, commit));
  app.footer("Example:\n  " + commands.front().example + "\n\nEach command has its own --help.");
  app.require_subcommand(0, 1);
  for (Command& command : commands) {
    for (const OptionSpec& spec : common_options()) command.options.push_back(spec);
    declare(app, command);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitStatus::done;
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see --help", error.what());
  }
  for (const Command& command : commands) {
    if (!app.got_subcommand(command.name)) continue;
    const Options options = collect_options(command, *app.get_subcommand(command.name), commands);
    Run run(command.name, spell_command_line(argc, argv), options, ranks);
    const ExitStatus status = command.execute(options, run);
    run.finish();
    return status;
  }
  std::cerr << app.help();
  return ExitStatus::bad_input;
}

}  // namespace

int run_command_line(int argc, const char* const* argv) {
  Ranks ranks;
  const auto fail = [&](const char* message, auto status) {
    ranks.tell_leader(static_cast<int>(status), message);
    std::cerr << fmt::format("qflip: {}{}\n", ranks.leads() ? "" : fmt::format("rank {}: ", ranks.place().rank),
                             message);
    ranks.end_job(static_cast<int>(status));
    return static_cast<int>(status);
  };
  try {
    ranks.join();
    catch_interruptions();
    return static_cast<int>(dispatch(argc, argv, ranks));
  } catch (const RankFailed& failure) {
    return fail(failure.what(), failure.status);
  } catch (const Interrupted& interruption) {
    return fail("interrupted", 128 + interruption.signal);
  } catch (const InputError& error) {
    return fail(error.what(), ExitStatus::bad_input);
  } catch (const std::bad_alloc&) {
    return fail("out of memory; fewer --threads need less", ExitStatus::run_failed);
  } catch (const std::exception& error) {
    return fail(error.what(), ExitStatus::run_failed);
  }
}

}  // namespace qflip
