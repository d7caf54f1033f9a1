#pragma once

#include <functional>

#include "host/cli/run.hpp"

namespace qflip {

enum class ExitStatus : std::uint8_t { done = 0, check_failed = 1, bad_input = 2, run_failed = 3 };

struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<OptionSpec> options;  // besides common_options()
  std::function<ExitStatus(const Options&, Run&)> execute;
  std::string positional;  // the option that bare words fill, joined by commas
};

Command sweep_command();
Command solve_command();
Command learn_command();
Command project_command();
Command landscape_command();
Command reproduce_command();
Command report_command();
Command bench_command();
Command doctor_command();

// Returns the process's exit status.
int run_command_line(int argc, const char* const* argv);

}  // namespace qflip
