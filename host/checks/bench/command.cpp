#include "host/checks/bench/comparison.hpp"
#include "host/checks/commands.hpp"

namespace qflip {
namespace {

// The CPU, then the GPU that was asked for, or every usable one.
std::vector<ChosenDevice> bench_devices(const Options& options, Run& run) {
  const std::string& request = options.text("device");
  std::vector<ChosenDevice> devices;
  devices.push_back(choose_device("cpu"));
  const bool every_gpu = request == "auto" && run.device().id != "cpu";
  if (request != "auto" && request != "cpu") devices.push_back(choose_device(request));
  for (int index = 0; every_gpu && index < survey_gpus().count; ++index) {
    try {
      devices.push_back(choose_device(fmt::format("cuda:{}", index)));
    } catch (const std::runtime_error& error) {
      run.warn(fmt::format("cuda:{} is left out: {}", index, error.what()));
    }
  }
  for (const ChosenDevice& chosen : devices) {
    if (!options.given("engine")) break;
    const std::string name = lowercase(options.text("engine"));
    if (std::ranges::count(engine_names(*chosen.device), name) > 0) force_engine(*chosen.device, name);
  }
  return devices;
}

void execute_bench(const Options& options, Run& run) {
  const double seconds = options.number("seconds");
  const std::vector<Benchmark> benchmarks = options.pick("workloads", all_benchmarks(options.seed()));
  const auto baseline =
      options.given("baseline") ? read_baseline(options.text("baseline")) : std::vector<BaselineRow>{};
  const std::vector<ChosenDevice> devices = bench_devices(options, run);
  for (const BaselineRow& row : baseline) {
    // A night on which the GPU has gone must not pass.
    if (options.text("device") == "auto" && std::ranges::find(devices, row.device, &ChosenDevice::id) == devices.end())
      throw InputError("`baseline`: it has {}, which is not usable now; to compare the rest, give `device`",
                       quote(row.device));
  }
  std::vector<BenchEntry> entries = list_entries(benchmarks, devices, run.executor().threads, baseline);
  run.begin({"results.csv"});

  measure_entries(entries, run.executor(), seconds);
  for (const ChosenDevice& chosen : devices) run.device().device->history.used.merge(chosen.device->history.used);
  const std::vector<Row> rows = bench_rows(entries);
  const std::vector<Row> summary = bench_summary(entries);
  run.add_table("results.csv", tabulate(rows, std::identity{}));
  run.add_summary(format_summary(tabulate(summary, std::identity{}), {}, std::ssize(summary)));
  if (devices.size() == 1 && options.text("device") == "auto")
    run.add_summary(fmt::format("No GPU was timed, because {}.\n", run.device().reason));
  for (const BenchEntry& entry : entries) {
    if (entry.rates && !entry.slower()) continue;
    run.fail_check(fmt::format("{} on {}: {}", entry.benchmark.name, entry.device.id,
                               entry.rates ? fmt::format("{:.0f}% slower than the baseline",
                                                         100 * (1 - entry.rates->median / entry.baseline->median))
                                           : entry.problem));
  }
}

}  // namespace

Command bench_command() {
  return {{"bench",
           "Time each kind of work on the CPU and on every GPU",
           "qflip bench --baseline runs/last-night",
           {choices_field("workloads",
                          {"lstsq-small", "lstsq-paper", "lstsq-large", "grid-paper", "grid-large", "basis-rademacher",
                           "basis-uniform", "basis-sparse", "sample-paper", "sample-large", "histogram", "fits",
                           "tabular", "sparse", "step-sizes", "dense", "lstd"},
                          "All by default"),
            {"baseline", FieldType::text, "DIR",
             "Exit with status 1 if anything is slower than in this earlier run, beyond the noise"},
            number_field("seconds", "S", Range::above(0, 1e5), "About how long to take", "55")},
           "workloads"},
          execute_bench};
}

}  // namespace qflip
