// From the words of a command line and a config file to a command's options, and from its outcome to an exit status.
#include <fcntl.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "host/cli/command.hpp"
#include "host/cli/config.hpp"
#include "host/cli/identity.hpp"
#include "host/input/inputs.hpp"
#include "host/interruption.hpp"
#include "host/version.hpp"

namespace qflip {
namespace {

using Given = std::map<std::string, std::string>;

Options collect_options(const Command& command, const CLI::App& parser, const std::vector<Command>& commands) {
  Given given;
  for (const OptionSpec& spec : command.options) {
    const CLI::Option* option = parser.get_option(spec.name == command.positional ? spec.name : "--" + spec.name);
    if (option->count() > 0) given[spec.name] = fmt::format("{}", fmt::join(option->reduced_results(), ","));
  }
  if (given.contains("config")) {
    std::set<std::string> sections;
    for (const Command& other : commands) sections.insert(other.name);
    for (const auto& [name, value] : read_config(given["config"], command.name, sections)) {
      if (std::ranges::find(command.options, name, &OptionSpec::name) == command.options.end()) {
        throw InputError("--config: {} sets {}, which is not an option of {}", given["config"], quote(name),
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
        spell_as_flags(spec.fallback.empty() ? spec.help : fmt::format("{} (default: {})", spec.help, spec.fallback));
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

// Or a table could be opened as standard error, and receive the progress report.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

ExitStatus dispatch(int argc, const char* const* argv, Ranks& ranks) {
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
    if (std::ranges::count(command.options, "resume", &OptionSpec::name) > 0) ranks.join();
    catch_interruptions();  // after MPI, which may set handlers of its own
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
  Inputs inputs;
  const auto fail = [&](const char* message, auto status) {
    ranks.tell_leader(static_cast<int>(status), message);
    std::cerr << fmt::format("qflip: {}{}\n", ranks.leads() ? "" : fmt::format("rank {}: ", ranks.place().rank),
                             spell_as_flags(message));
    ranks.end_job(static_cast<int>(status));
    return static_cast<int>(status);
  };
  try {
    occupy_closed_streams();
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
