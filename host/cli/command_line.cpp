// From the words of a command line to a call of the library, and from its outcome to an exit status.
#include "host/cli/command_line.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "host/cli/console.hpp"
#include "host/cli/signals.hpp"
#include "host/library/call.hpp"
#include "host/version.hpp"

namespace qflip {
namespace {

enum ExitStatus : std::uint8_t { exit_done, exit_check_failed, exit_bad_input, exit_run_failed, exit_signal = 128 };

void declare(CLI::App& app, const CommandInfo& command) {
  CLI::App* parser = app.add_subcommand(command.name, command.summary)->footer("Example:\n  " + command.example);
  for (const Field& field : command.fields) {
    const std::string help = spell_as_flags(
        field.fallback.empty() ? field.help : fmt::format("{} (default: {})", field.help, field.fallback));
    const std::string names = "--" + field.name + (field.alias.empty() ? "" : ",--" + field.alias);
    if (field.name == command.positional) {
      parser->add_option(field.name)->description(help)->expected(0, -1)->allow_extra_args()->take_all();
    } else if (field.type == FieldType::flag) {
      parser->add_flag(names)->description(help);
    } else {
      CLI::Option* option = parser->add_option(names)->description(help)->type_name(field.placeholder);
      if (field.type == FieldType::inputs) option->take_all();
    }
  }
}

Settings collect_settings(const CommandInfo& command, const CLI::App& parser) {
  Settings settings;
  for (const Field& field : command.fields) {
    const CLI::Option* option = parser.get_option(field.name == command.positional ? field.name : "--" + field.name);
    if (option->count() > 0) settings[field.name] = option->reduced_results();
  }
  return settings;
}

// Or a table could be opened as standard error, and receive the progress report.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

ExitStatus dispatch(int argc, const char* const* argv, Ranks& ranks) {
  CLI::App app("What approximating a value function does to the decisions made from it.", "qflip");
  app.set_version_flag("--version", fmt::format("qflip {} ({})", version, commit));
  app.footer("Example:\n  " + commands().front().example + "\n\nEach command has its own --help.");
  app.require_subcommand(0, 1);
  for (const CommandInfo& command : commands()) declare(app, command);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return exit_done;
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see --help", error.what());
  }
  for (const CommandInfo& command : commands()) {
    if (!app.got_subcommand(command.name)) continue;
    if (std::ranges::count(command.fields, "resume", &Field::name) > 0) ranks.join();
    Console console;
    Caller caller{.control = {catch_signals(),  // after MPI, which may set handlers of its own
                              [&](double share) { console.show_progress(share); },
                              [&](Notice notice, const std::string& text) { console.show(notice, text); }},
                  .ranks = &ranks,
                  .command_line = "qflip",
                  .always_writes = true};
    for (const char* word : std::span(argv, argc).subspan(1)) caller.command_line += ' ' + shell_word(word);
    const Result result = call(command.name, collect_settings(command, *app.get_subcommand(command.name)), caller);
    return result.checks_passed ? exit_done : exit_check_failed;
  }
  std::cerr << app.help();
  return exit_bad_input;
}

}  // namespace

int run_command_line(int argc, const char* const* argv) {
  Ranks ranks;
  const auto fail = [&](const char* message, int status) {
    ranks.tell_leader(status, message);
    std::cerr << fmt::format("qflip: {}{}\n", ranks.leads() ? "" : fmt::format("rank {}: ", ranks.place().rank),
                             spell_as_flags(message));
    ranks.end_job(status);
    return status;
  };
  try {
    occupy_closed_streams();
    return dispatch(argc, argv, ranks);
  } catch (const RankFailed& failure) {
    return fail(failure.what(), failure.status);
  } catch (const Interrupted& interruption) {
    return fail(interruption.what(), signal_received() != 0 ? exit_signal + signal_received() : ranks.stop_status());
  } catch (const InputError& error) {
    return fail(error.what(), exit_bad_input);
  } catch (const std::bad_alloc&) {
    return fail("out of memory; fewer `threads` need less", exit_run_failed);
  } catch (const std::exception& error) {
    return fail(error.what(), exit_run_failed);
  }
}

}  // namespace qflip
