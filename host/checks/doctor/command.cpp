#include "host/checks/commands.hpp"
#include "host/checks/doctor/doctor.hpp"
#include "host/interruption.hpp"
#include "host/version.hpp"

namespace qflip {
namespace {

std::string describe_devices() {
  const auto line = [](const std::string& id) {
    try {
      const ChosenDevice chosen = choose_device(id);
      return fmt::format("  {:<8}{}, {:.1f} GB free\n{:<10}engines: {}\n", id, chosen.name,
                         static_cast<double>(chosen.device->free_memory()) / 1e9, "",
                         fmt::join(engine_names(*chosen.device), ", "));
    } catch (const std::runtime_error& error) {
      return fmt::format("  {:<8}unusable: {}\n", id, error.what());
    }
  };
  std::string text = line("cpu");
  const GpuSurvey gpus = survey_gpus();
  for (int index = 0; index < gpus.count; ++index) text += line(fmt::format("cuda:{}", index));
  return gpus.count > 0 ? text : text + fmt::format("  {:<8}none: {}\n", "cuda", gpus.why_none);
}

void execute_doctor(const Options& options, Run& run) {
  Device& device = *run.device().device;
  if (options.given("out")) run.begin({"results.csv"});
  run.add_summary(fmt::format("qflip {} ({})\nDevices\n{}Libraries\n  {}\nChecking {} against a float64 reference\n",
                              version, commit, describe_devices(), fmt::join(libraries_in_use(device), ", "),
                              run.describe_device()));
  std::vector<Row> rows;
  int failures = 0;
  for (const Check& check : all_checks(/*thorough=*/true)) {
    throw_if_interrupted();
    std::string problem;
    try {
      check.run(device);
      run.add_summary(fmt::format("  pass  {}\n", check.name));
    } catch (const std::runtime_error& error) {
      problem = error.what();
      ++failures;
      run.warn(fmt::format("FAIL  {}: {}", check.name, problem));
    }
    rows.push_back({{"check", check.name}, {"verdict", problem.empty() ? "pass" : "FAIL"}, {"problem", problem}});
  }
  run.add_table("results.csv", tabulate(rows, std::identity{}));
  if (failures > 0) {
    return run.fail_check(
        fmt::format("{} failed {} of {} checks; do not trust its results", run.device().name, failures, rows.size()));
  }
  run.add_summary(fmt::format("{} passed all {} checks.\n", run.device().name, rows.size()));
}

}  // namespace

Command doctor_command() {
  return {{"doctor", "List the devices, and check one against a float64 reference", "qflip doctor --device cuda"},
          execute_doctor};
}

}  // namespace qflip
