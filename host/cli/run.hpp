// What every command has: a device, a progress bar, and a folder with the record of the run.
#pragma once

#include <optional>

#include "host/cli/options.hpp"
#include "host/plots/gnuplot.hpp"
#include "host/runs/devices.hpp"
#include "host/runs/forecast.hpp"
#include "host/runs/job_size.hpp"
#include "host/runs/run_folder.hpp"
#include "host/runs/table.hpp"

namespace qflip {

std::vector<OptionSpec> common_options();

// For the commands that save their progress, and spread over ranks.
std::vector<OptionSpec> long_run_options();

// The libraries built into the program, then those of the device.
std::vector<std::string> libraries_in_use(const Device& device);

class Run {
 public:
  Run(std::string command, std::string command_line, const Options& options, Ranks& ranks);
  ~Run();
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  // Opens the device on first use, so that bad settings are refused without waiting for a GPU.
  const ChosenDevice& device();
  // Before that, this lets --device auto leave the GPU closed for a job that would end sooner on the CPU.
  void expect(JobSize size);
  // For a command that has no GPU code. Refuses a request for one.
  void use_cpu(const std::string& reason);
  Executor executor();
  [[nodiscard]] std::string describe_device();
  [[nodiscard]] const std::string& command_line() const { return command_line_; }
  [[nodiscard]] double seconds() const { return seconds_since(start_); }

  // Call this after the last check of the settings and before the work.
  void open_folder(std::set<std::string> files, const std::vector<std::string>& plot_names);
  // Whether --resume found nothing left to do. Every rank must ask.
  [[nodiscard]] bool had_finished() const;
  RunFolder& folder() { return folder_.value(); }

  // Call this after the work. False if there is nothing more to do: on another rank than the leader,
  // or after an interruption, which has the `tables` so far written as partial.
  [[nodiscard]] bool write_results(const std::vector<std::pair<std::string, Table>>& tables);
  [[nodiscard]] bool cut_short() const { return checkpoint_.cut_short; }

  void write_table(const std::string& file, const Table& table);
  void draw(const std::vector<Plot>& plots);

  // To standard output, unless --quiet.
  void print(const std::string& text);

  // For --dry-run, after the list of what would run.
  void print_forecast(Forecast forecast, bool upper_bound = false);

  // Writes run.json. Throws Interrupted if the work was cut short.
  void finish();

 private:
  void report_tables();
  void meet_other_ranks();
  void settle_earlier_run();
  bool resume_replacement();
  void go_on_from(Checkpoint saved);
  [[nodiscard]] bool beside_earlier_run() { return replaces_ || folder().holds_complete_run(); }
  [[nodiscard]] Json describe();
  std::string command_;
  std::string command_line_;
  const Options& options_;
  Ranks& ranks_;
  Uint64 seed_;
  int threads_;
  bool quiet_;
  bool draws_;
  bool saves_;
  bool replaces_ = false;  // it saves its progress beside an earlier run, which goes when it is complete
  bool had_finished_ = false;
  Clock::time_point start_ = Clock::now();
  Progress progress_;
  std::optional<ChosenDevice> device_;
  std::optional<RunFolder> folder_;
  Checkpoint checkpoint_;
  std::vector<std::string> rank_devices_;
  std::vector<std::string> tables_read_;
  Json plots_ = Json::array();
  std::string partial_results_;
  std::string plot_failure_;
};

}  // namespace qflip
