#include "host/runs/identity.hpp"

#include "host/input/file.hpp"

namespace qflip {
namespace {

constexpr const char* command_key = "command";
constexpr std::string_view file_mark = "file ";

bool changes_results(std::string_view name) {
  constexpr std::array others = {"device", "engine",   "threads", "out",    "overwrite",
                                 "quiet",  "no-plots", "config",  "resume", "dry-run"};
  return std::ranges::find(others, name) == others.end();
}

Identity assemble_identity(const std::string& command, Identity options, Identity defaults, const Identity& files,
                           Uint64 seed) {
  options.merge(defaults);
  std::erase_if(options, [](const auto& option) {
    return !changes_results(option.first) || lowercase(option.second) == "false";
  });
  for (const auto& [name, digits] : files) options[name] = std::string(file_mark) + digits;
  // A sweep took every q for costs before it had the option.
  if (command == "sweep" && options.contains("sense") && lowercase(options["sense"]) == "cost") options.erase("sense");
  options["seed"] = std::to_string(seed);
  options[command_key] = command;
  return options;
}

// So that 1e3 is 1000, and 1:3:1 is 1,2,3.
bool same_value(const std::string& name, const std::string& a, const std::string& b) {
  if (lowercase(a) == lowercase(b)) return true;
  try {
    const Range any{-INFINITY, INFINITY};
    return name != "seed" && parse_list(name, a, any) == parse_list(name, b, any);
  } catch (const InputError&) {
    return false;
  }
}

std::string describe_value(const std::string& value) {
  if (value.starts_with(file_mark)) return "a file";
  return value.empty() ? "not given" : (value == "true" ? "given" : quote(value));
}

// The latest first: an unfinished replacement, then the run on record.
std::vector<Checkpoint> runs_in(const std::filesystem::path& folder) {
  const Json record = read_record(folder);
  if (record.is_null()) return {};
  std::vector<Checkpoint> runs;
  for (const char* name : {replacement_checkpoint_name, checkpoint_name}) {
    if (std::filesystem::exists(folder / name)) runs.push_back(Checkpoint::read(folder / name));
  }
  if (!std::filesystem::exists(folder / checkpoint_name))
    runs.push_back({identity_on_record(record), record.value("settings", Identity{})});
  return runs;
}

}  // namespace

std::map<std::string, std::string> input_files(const Options& options) {
  std::map<std::string, std::string> files;
  for (const auto& [name, value] : options.all_given()) {
    std::vector<std::string> parts = options.inputs(name);
    bool has_file = false;
    for (std::string& part : parts) {
      const std::optional<Uint64> sum = checksum_when_read(part);
      if (sum) part = fmt::format("{:016x}", *sum);
      has_file = has_file || sum;
    }
    if (has_file && changes_results(name)) files[name] = fmt::to_string(fmt::join(parts, "\n"));
  }
  return files;
}

Identity identity_of(const std::string& command, const Options& options) {
  return assemble_identity(command, options.all_given(), options.defaults(), input_files(options), options.seed());
}

Identity identity_on_record(const Json& record) {
  return assemble_identity(record.value("command", ""), record.value("settings", Identity{}),
                           record.value("defaults", Identity{}), record.value("inputs", Identity{}),
                           record.value("seed", Uint64{0}));
}

std::optional<std::string> find_difference(const Identity& saved, const Identity& wanted, const Options& options,
                                           Trials allowed) {
  if (saved.at(command_key) != wanted.at(command_key)) return "there is a run of " + quote(saved.at(command_key));
  Identity both = wanted;
  both.insert(saved.begin(), saved.end());
  for (const auto& [name, unused] : both) {
    const std::string before = saved.contains(name) ? saved.at(name) : "";
    const std::string now = wanted.contains(name) ? wanted.at(name) : "";
    const bool new_option = before.empty() && !options.given(name);  // a later release may add one, with a default
    if (new_option || same_value(name, before, now)) continue;
    if (name == "trials" && allowed != Trials::same &&
        (allowed == Trials::any || to_number(trim(now)) > to_number(trim(before))))
      continue;
    if (now.starts_with(file_mark) && before.starts_with(file_mark))
      return fmt::format("`{}`: {} does not match the checksum on record for the run", name, options.text(name));
    if (now.starts_with(file_mark) && before == options.text(name))
      return fmt::format("`{}`: {} may have changed, since no checksum is on record for the run", name, before);
    return fmt::format("`{}` is {}, but was {} for the run", name, describe_value(now), describe_value(before));
  }
  return std::nullopt;
}

void require_resumable(const Identity& saved, const Identity& wanted, const Options& options, const std::string& folder,
                       Trials allowed) {
  if (const auto difference = find_difference(saved, wanted, options, allowed))
    throw InputError("`resume`: {} in {}; repeat that, name another folder, or use `overwrite`", *difference, folder);
}

void recall_settings(const std::string& command, std::map<std::string, std::string>& given) {
  const auto says_what_to_run = [](const auto& option) {
    return changes_results(option.first) && option.first != "trials";
  };
  if (!given.contains("out")) return;
  const std::string folder = given["out"];
  const bool has_settings = std::ranges::any_of(given, says_what_to_run);
  const auto lacks_sense = [&] { return command == "sweep" && given.contains("actions") && !given.contains("sense"); };
  if (has_settings && !lacks_sense()) return;
  std::vector<Checkpoint> runs = runs_in(folder);
  if (runs.empty()) return;
  const std::string latest = runs.front().identity.at(command_key);
  std::erase_if(runs, [&](const Checkpoint& run) { return run.identity.at(command_key) != command; });
  if (runs.empty()) throw InputError("`resume`: {} holds a run of {}", folder, quote(latest));
  if (!has_settings) {
    if (runs.size() > 1 && given.contains("trials")) {
      throw InputError(
          "`resume`: {0} holds a run and an unfinished replacement, and `trials` could be for either; add `config` "
          "{0}/run.json for the first, or repeat the settings of the second",
          folder);
    }
    for (const auto& [name, value] : runs.front().settings) {
      if (changes_results(name) || name == "device" || name == "no-plots") given.try_emplace(name, value);
    }
  }
  // A sweep that was stored without a sense goes on as it began.
  if (lacks_sense() && !runs.front().identity.contains("sense")) given["sense"] = "cost";
}

}  // namespace qflip
