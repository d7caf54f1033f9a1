// One call of a command: its device, its progress, what it has found and, if it has one, its folder.
#pragma once

#include <optional>

#include "api/experiments.hpp"
#include "host/runs/devices.hpp"
#include "host/runs/forecast.hpp"
#include "host/runs/job_size.hpp"
#include "host/runs/options.hpp"
#include "host/runs/run_folder.hpp"
#include "host/runs/table.hpp"

namespace qflip {

class Run;

struct Command : CommandInfo {
  std::function<void(const Options&, Run&)> execute;
};

// Every command has the first. The second are for those that save their progress, and spread over ranks.
std::vector<Field> common_fields();
std::vector<Field> long_run_fields();

// The libraries built into the program, then those of the device.
std::vector<std::string> libraries_in_use(const Device& device);

// What a run needs of whoever started it.
struct Caller {
  Control control;
  Ranks* ranks = nullptr;  // null for a process on its own
  std::string command_line;
  bool always_writes = false;  // without `out`, to a new folder under runs/; it reads no table from the result
};

class Run {
 public:
  Run(const std::string& command, const Options& options, const Caller& caller, const SelfChecks& checks);
  ~Run();
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  // Opens the device on first use, so that bad settings are refused without waiting for a GPU.
  const ChosenDevice& device();
  // Before that, this lets `device` auto leave the GPU closed for a job that would end sooner on the CPU.
  void expect(JobSize size);
  // For a command that has no GPU code. Refuses a request for one.
  void use_cpu(const std::string& reason);
  Executor executor();
  [[nodiscard]] std::string describe_device();
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const std::string& command_line() const { return caller_.command_line; }
  [[nodiscard]] double seconds() const { return seconds_since(start_); }

  // Call this after the last check of the settings and before the work, with every file that the run may add,
  // but for its plots. False if `resume` finds nothing left to do.
  bool begin(std::set<std::string> files);
  [[nodiscard]] bool has_folder() const { return folder_.has_value(); }
  RunFolder& folder() { return folder_.value(); }

  // Call this after the work. False if there is nothing more to do: on another rank than the leader,
  // or after an interruption, which has the `tables` so far written as partial.
  [[nodiscard]] bool add_results(const std::vector<std::pair<std::string, Table>>& tables);
  [[nodiscard]] bool cut_short() const { return checkpoint_.cut_short; }

  void add_table(const std::string& file, const Table& table);
  // For one that no plot reads. The command line, which has no other use for it, never holds it whole.
  void add_long_table(const std::string& file, const Table& table);
  void add_array(const std::string& file, Array array);  // NAME.npy, or NAME.npz if it is sparse
  void add_summary(const std::string& text);
  void add_forecast(Forecast forecast, bool upper_bound = false);  // for `dry-run`, after the list of what would run
  void warn(const std::string& text) { progress_.warn(text); }
  void fail_check(const std::string& text);
  // For a failure that must not cost the run its results. It is thrown once they are on record.
  void fail_at_finish(std::string message) { late_failure_ = std::move(message); }

  // Another command, with this run's device, threads and seed, but no folder and no progress.
  Result run_within(const Command& command, Given given);

  // What it has found so far, and what run.json will say.
  [[nodiscard]] const Result& result() const { return result_; }
  [[nodiscard]] Json describe();

  // Writes run.json. Throws Interrupted if the work was cut short.
  Result finish();

  // For a file that takes in the plots. The caller runs it, if there is a folder.
  std::function<void(RunFolder&)> after_drawing = [](RunFolder&) {};

 private:
  void report_tables();
  void meet_other_ranks();
  void open_folder(std::set<std::string> files);
  void settle_earlier_run();
  bool resume_replacement();
  void go_on_from(Checkpoint saved);
  [[noreturn]] void finish_early(Json description);
  [[nodiscard]] bool beside_earlier_run() { return replaces_ || folder().holds_complete_run(); }

  const Options& options_;
  const Caller& caller_;
  const SelfChecks& self_checks_;
  Ranks own_ranks_;
  Ranks& ranks_;
  int threads_;
  bool saves_;
  bool began_ = false;
  bool replaces_ = false;  // it saves its progress beside an earlier run, which goes when it is complete
  bool had_finished_ = false;
  Clock::time_point start_ = Clock::now();
  Progress progress_;
  std::optional<ChosenDevice> device_;
  std::optional<RunFolder> folder_;
  Checkpoint checkpoint_;
  Result result_;
  std::vector<std::string> rank_devices_;
  std::vector<std::string> tables_read_;
  std::string partial_results_;
  std::string late_failure_;
};

}  // namespace qflip
