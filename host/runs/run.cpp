#include "host/runs/run.hpp"

#include <fmt/chrono.h>

#include <Eigen/Core>
#include <boost/version.hpp>

#include "host/input/inputs.hpp"
#include "host/input/table_notes.hpp"
#include "host/interruption.hpp"
#include "host/runs/identity.hpp"
#include "host/runs/stored_result.hpp"
#include "host/version.hpp"

namespace qflip {
namespace {

// Before the name of a table, where a complete run has that name.
constexpr const char* partial_prefix = "partial-";

}  // namespace

std::vector<Field> common_fields() {
  return {{"device", FieldType::text, "DEVICE", "auto, cpu, cuda or cuda:K", "auto"},
          {"engine", FieldType::text, "NAME", "Force one of the engines that doctor lists, where it suits the job"},
          number_field("threads", "T", Range::counts(1, 4096), "CPU threads (default: every core)"),
          number_field("seed", "S", Range::counts(0, 0x1p64), "A 64-bit seed", "0"),
          {"out", FieldType::text, "DIR",
           "The folder for the results (on the command line, by default a new one under runs/)"},
          flag_field("overwrite", "Replace the run in that folder; other files stay"),
          flag_field("quiet", "Show only errors and warnings"),
          flag_field("no-plots", "Write the tables only"),
          {"config", FieldType::text, "FILE", "Read options from a TOML or JSON file, or from a run.json"}};
}

std::vector<Field> long_run_fields() {
  return {flag_field("resume", "Go on with the run in `out`, or extend it with more `trials`"),
          flag_field("dry-run", "Only say what would run, its memory and its estimated time")};
}

std::vector<std::string> libraries_in_use(const Device& device) {
  std::vector<std::string> libraries = {
      "g++ " __VERSION__, fmt::format("Eigen {}.{}.{}", EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION),
      fmt::format("Boost.Math {}.{}", BOOST_VERSION / 100'000, BOOST_VERSION / 100 % 1000)};
  for (const std::string& library : device.info().libraries) libraries.push_back(library);
  return libraries;
}

Run::Run(const std::string& command, const Options& options, const Caller& caller, const SelfChecks& checks)
    : options_(options),
      caller_(caller),
      self_checks_(checks),
      ranks_(caller.ranks != nullptr ? *caller.ranks : own_ranks_),
      threads_(options.given("threads") ? options.number<int>("threads") : ranks_.own_cores()),
      saves_(options.declares("resume") && ranks_.leads()),
      progress_(caller.control, options.flag("quiet") || !ranks_.leads()),
      result_{command} {
  options.allow_only_if(options.given("out") || !options.flag("resume"), "resume", "with `out`, the folder of the run");
  if (options.flag("resume") && options.flag("overwrite")) throw InputError("give one of `resume` and `overwrite`");
}

Run::~Run() {
  // A run that stopped early leaves no empty folder under runs/.
  std::error_code not_empty;
  if (!folder_ || options_.given("out")) return;
  const std::filesystem::path path = folder_->path();
  folder_.reset();
  std::filesystem::remove(path, not_empty);
  std::filesystem::remove(path.parent_path(), not_empty);
}

const ChosenDevice& Run::device() {
  if (device_) return *device_;
  device_ = choose_device(options_.text("device"), ranks_.place().local_rank);
  if (options_.given("engine")) force_engine(*device_->device, lowercase(options_.text("engine")));
  return *device_;
}

Executor Run::executor() {
  Device& chosen = *device().device;
  ranks_.announce_device(chosen.info().uuid);
  return {chosen, threads_, progress_, self_checks_, ranks_, saves_ ? &checkpoint_ : nullptr};
}

void Run::expect(JobSize size) {
  if (device_ || options_.text("device") != "auto" || options_.given("engine")) return;
  size.cost /= ranks_.count();
  if (const auto reason = reason_for_cpu(size, threads_)) use_cpu(*reason);
}

void Run::use_cpu(const std::string& reason) {
  const std::string& request = options_.text("device");
  if (request != "auto" && request != "cpu") throw InputError("`device`: expected auto or cpu, since {}", reason);
  if (options_.given("engine")) throw InputError("`engine` does not apply, since {}", reason);
  device_ = choose_device("cpu");
  device_->reason = reason;
}

std::string Run::describe_device() {
  const ChosenDevice& chosen = device();
  const std::string threads =
      chosen.id == "cpu" ? fmt::format(", {} thread{}", threads_, threads_ == 1 ? "" : "s") : "";
  return fmt::format("{} ({}{}){}{}", chosen.id, chosen.name, threads, chosen.reason.empty() ? "" : ", because ",
                     chosen.reason);
}

void Run::report_tables() {
  for (const std::string& note : take_table_notes()) {
    if (std::ranges::count(tables_read_, note) == 0) add_summary(tables_read_.emplace_back(note) + '\n');
  }
}

void Run::meet_other_ranks() {
  const std::string build = fmt::format("qflip {} ({})", version, commit);
  std::set<std::string>& engines = device().device->history.used;
  for (const Bytes& bytes :
       ranks_.gather(pack(checkpoint_.identity, std::string(build), describe_device(), std::string(device().name),
                          std::vector(engines.begin(), engines.end())))) {
    Identity theirs;
    std::string their_build;
    std::string hardware;
    std::vector<std::string> their_engines;
    unpack(bytes, theirs, their_build, rank_devices_.emplace_back(), hardware, their_engines);
    engines.insert(their_engines.begin(), their_engines.end());
    if (theirs != checkpoint_.identity || their_build != build) {
      throw InputError(
          "rank {} has other settings, input files or build than rank 0; for independent runs, set QFLIP_MPI=off",
          rank_devices_.size() - 1);
    }
    checkpoint_.credit(fmt::format("{} on {}", build, hardware));
  }
}

void Run::go_on_from(Checkpoint saved) {
  require_resumable(saved.identity, checkpoint_.identity, options_, folder().path(), Trials::any);
  checkpoint_.stages = std::move(saved.stages);
  for (const std::string& source : std::exchange(checkpoint_.sources, saved.sources)) checkpoint_.credit(source);
}

// The folder may hold an earlier run and an unfinished replacement. The settings say which of them is meant.
bool Run::resume_replacement() {
  RunFolder& earlier = folder();
  if (!earlier.holds(replacement_checkpoint_name)) return false;
  earlier.keep(replacement_checkpoint_name);
  Checkpoint saved = Checkpoint::read(earlier.path() / replacement_checkpoint_name);
  const auto fits = [&](const Identity& identity, Trials trials) {
    return !find_difference(identity, checkpoint_.identity, options_, trials);
  };
  const bool fits_earlier = fits(identity_on_record(earlier.record()), Trials::any);
  if (fits_earlier && !fits(saved.identity, Trials::no_fewer)) return false;
  go_on_from(std::move(saved));
  return true;
}

void Run::settle_earlier_run() {
  RunFolder& earlier = folder();
  const std::string name = earlier.path().string();
  if (earlier.record().is_null()) return;
  if (!options_.flag("overwrite") && !options_.flag("resume")) {
    throw InputError("`out`: {} already holds a run; name another folder, or add {}`overwrite`", name,
                     saves_ ? "`resume` or " : "");
  }
  if (options_.flag("overwrite") || resume_replacement()) {
    replaces_ = saves_;
    return;
  }
  const Identity on_record = identity_on_record(earlier.record());
  if (earlier.holds(checkpoint_name)) {
    Checkpoint saved = Checkpoint::read(earlier.path() / checkpoint_name);
    had_finished_ =
        earlier.holds_complete_run() && !find_difference(saved.identity, checkpoint_.identity, options_, Trials::same);
    go_on_from(std::move(saved));
    device().device->history.used.merge(earlier.record().value("engines", std::set<std::string>()));
    earlier.keep(checkpoint_name);
  } else if (earlier.holds_complete_run()) {
    // Starting afresh replaces its results, so they must be among those that this run would give.
    require_resumable(on_record, checkpoint_.identity, options_, name, Trials::no_fewer);
    had_finished_ = true;
  }
  had_finished_ = had_finished_ && !find_difference(on_record, checkpoint_.identity, options_, Trials::same);
}

void Run::open_folder(std::set<std::string> files) {
  if (saves_) {
    for (const std::string& name : std::set(files)) files.insert(partial_prefix + name);
    files.insert({checkpoint_name, replacement_checkpoint_name});
  }
  folder_.emplace(options_.given("out") ? std::filesystem::path(options_.text("out"))
                                        : RunFolder::make_default(result_.command));
  settle_earlier_run();
  folder().plan(std::move(files), describe());
  folder().keep_inputs();
  if (replaces_) folder().spare_earlier_run();
  checkpoint_.store = [this](const Bytes& bytes) {
    folder().add(replaces_ ? replacement_checkpoint_name : checkpoint_name, [&](std::ostream& out) { out << bytes; });
    result_.checkpoint = bytes;
  };
  // From now on, `resume` on its own means this run, and not the one that it replaces.
  if (replaces_ && options_.flag("overwrite")) checkpoint_.write();
}

bool Run::begin(std::set<std::string> files) {
  began_ = true;
  report_tables();
  checkpoint_.identity = identity_of(result_.command, options_);
  checkpoint_.settings = options_.all_given();
  checkpoint_.store = [this](const Bytes& bytes) { result_.checkpoint = bytes; };
  meet_other_ranks();
  if (ranks_.leads() && (options_.given("out") || caller_.always_writes)) open_folder(std::move(files));
  Bytes verdict = had_finished_ ? "finished" : "";
  ranks_.broadcast(verdict);
  if (!verdict.empty()) return false;
  for (int rank = 0; rank < std::ssize(rank_devices_); ++rank) {
    progress_.notify(Notice::status,
                     fmt::format("{} on {}.", ranks_.count() == 1 ? "Running" : fmt::format("Rank {} runs", rank),
                                 rank_devices_[rank]));
  }
  if (options_.flag("resume"))
    progress_.notify(Notice::status,
                     checkpoint_.stages.empty() ? "Nothing is saved yet, so this starts afresh." : "Resuming.");
  return true;
}

bool Run::add_results(const std::vector<std::pair<std::string, Table>>& tables) {
  if (!ranks_.leads()) return false;
  if (!cut_short()) {
    for (const auto& [file, table] : tables) add_table(file, table);
    return true;
  }
  for (const auto& [file, table] : tables) {
    if (table.rows == 0 || !folder_) continue;
    const Table marked{table.rows, [&](Int64 index) {
                         Row row = table.row(index);
                         row.emplace_back("partial", 1);
                         return row;
                       }};
    const std::string name = (beside_earlier_run() ? partial_prefix : "") + file;
    if (partial_results_.empty()) partial_results_ = name;
    if (!beside_earlier_run()) add_table(name, marked);
    if (beside_earlier_run()) folder().add(name, [&](std::ostream& out) { write_csv(out, collect(marked)); });
  }
  return false;
}

void Run::add_table(const std::string& file, const Table& table) {
  const std::string name = std::filesystem::path(file).stem();
  result_.tables[name] = collect(table);
  if (folder_) write_table(*folder_, name, result_.tables[name]);
}

void Run::add_long_table(const std::string& file, const Table& table) {
  if (!caller_.always_writes) return add_table(file, table);
  constexpr Int64 slice = 4096;
  folder().write(file, [&](std::ostream& out) {
    for (Int64 first = 0; first < table.rows; first += slice) {
      const Table part{std::min(slice, table.rows - first), [&](Int64 index) { return table.row(first + index); }};
      write_csv(out, collect(part), /*header=*/first == 0);
    }
  });
}

void Run::add_array(const std::string& file, Array array) {
  const std::string name = std::filesystem::path(file).stem();
  if (folder_) write_array(*folder_, name, array);
  result_.arrays[name] = std::move(array);
}

void Run::add_summary(const std::string& text) {
  result_.summary += text;
  if (!text.empty()) progress_.notify(Notice::summary, text);
}

void Run::fail_check(const std::string& text) {
  result_.checks_passed = false;
  warn(text);
}

Result Run::run_within(const Command& command, Given given) {
  const Caller inner_caller{.command_line = spell_command_line(command, given)};
  given.insert(
      {{"seed", options_.text("seed")}, {"threads", std::to_string(threads_)}, {"device", options_.text("device")}});
  if (options_.given("engine")) given["engine"] = options_.text("engine");
  const std::vector<Field> fields = concatenate({command.fields, common_fields()});
  const Options options(fields, std::move(given));
  Run inner(command.name, options, inner_caller, self_checks_);
  inner.device_ = device();
  command.execute(options, inner);
  return inner.finish();
}

void Run::add_forecast(Forecast forecast, bool upper_bound) {
  add_summary(fmt::format("On {}{}:\n  memory  {:.3g} MB for the trials in flight\n  time    {} {}\n",
                          ranks_.count() > 1 ? fmt::format("{} ranks like ", ranks_.count()) : "", describe_device(),
                          static_cast<double>(forecast.bytes) / 1e6, upper_bound ? "at most about" : "about",
                          describe_time(forecast.seconds)));
}

Json Run::describe() {
  std::map<std::string, std::string> settings = options_.all_given();
  for (const char* about_this_call : {"out", "overwrite", "config", "quiet", "resume", "dry-run"})
    settings.erase(about_this_call);
  Json description = {{"version", version},
                      {"commit", commit},
                      {"command", result_.command},
                      {"command_line", command_line()},
                      {"settings", settings},
                      {"defaults", options_.defaults()},
                      {"inputs", input_files(options_)},
                      {"seed", options_.seed()},
                      {"device", {{"id", device().id}, {"name", device().name}, {"threads", threads_}}},
                      {"engines", device().device->history.used},
                      {"libraries", libraries_in_use(*device().device)}};
  if (!tables_read_.empty()) description["tables_read"] = tables_read_;
  if (saves_) description["computed_by"] = checkpoint_.sources;
  if (ranks_.count() > 1) description["ranks"] = rank_devices_;
  return description;
}

void Run::finish_early(Json description) {
  if (!folder_) throw Interrupted();
  const std::string name = folder_->path().string();
  description["partial"] = true;
  if (!partial_results_.empty() && !beside_earlier_run()) folder_->finish(description, false);
  if (!partial_results_.empty()) warn(fmt::format("Wrote partial results to {}/{}", name, partial_results_));
  const bool needs_settings = !replaces_ && folder_->holds(replacement_checkpoint_name);
  const std::string again =
      needs_settings ? command_line() : fmt::format("qflip {} --resume --out {}", result_.command, shell_word(name));
  const bool has_arrays = Inputs::current() != nullptr && !Inputs::current()->arrays.empty();
  if (!checkpoint_.stages.empty())
    progress_.notify(Notice::warning,
                     has_arrays ? "To go on, repeat the call with `resume`." : "To go on, run: " + again);
  throw Interrupted();
}

Result Run::finish() {
  report_tables();
  if (!began_ || !ranks_.leads()) return std::move(result_);
  const std::string name = folder_ ? folder_->path().string() : "";
  if (had_finished_) {
    add_summary(fmt::format("The run in {} had finished, and is left as it is.\n", name));
    return caller_.always_writes ? std::move(result_) : read_result(name);
  }
  if (folder_) folder_->keep_inputs();  // some may have been read since the folder was opened
  Json description = describe();
  if (cut_short()) finish_early(description);
  description.update(Json{{"finished", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))},
                          {"wall_seconds", seconds()},
                          {"summary", result_.summary}});
  if (replaces_) folder_->rename_at_finish(replacement_checkpoint_name, checkpoint_name);
  if (folder_) folder_->finish(description, true);
  if (!late_failure_.empty()) {
    throw_if_interrupted();  // Ctrl-C reaches gnuplot too
    throw std::runtime_error(late_failure_);
  }
  progress_.finish();
  if (folder_) progress_.notify(Notice::summary, fmt::format("Wrote {} in {:.3g} s.\n", name, seconds()));
  result_.record = record_text(new_record(description, true));
  return std::move(result_);
}

}  // namespace qflip
