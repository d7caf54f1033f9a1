#include "host/cli/command.hpp"

namespace qflip {
namespace {

// A script in the folder is drawn as it stands, so that edits to it survive. The record has those that are missing.
ExitStatus execute_report(const Options& options, Run& run) {
  for (const char* name : {"out", "overwrite", "no-plots"}) options.allow_only_if(false, name, "to other commands");
  if (!options.given("folder")) throw InputError("report: name the folder of a run");
  const std::filesystem::path path = options.text("folder");
  if (read_record(path).is_null())
    throw InputError("report: {} holds no run, since it has no {}", path.string(), record_name);
  RunFolder folder(path);
  if (!folder.holds_complete_run())
    throw InputError("report: the run in {} is unfinished; finish it with --resume", path.string());

  std::map<std::string, Plot> on_record;
  std::set<std::string> names;
  for (const Json& plot : folder.record().value("plots", Json::array())) {
    const std::string name = plot.at("name");
    on_record[name] = {name, plot.at("commands"), plot.at("width"), plot.at("height")};
    names.insert(name);
  }
  for (const std::filesystem::path file : folder.record()["files"].get<std::vector<std::string>>()) {
    if (file.extension() == ".gp" && std::filesystem::exists(path / file)) names.insert(file.stem());
  }
  if (names.empty()) {
    throw InputError("report: {} records no plots; repeat the run with --config {} --no-plots=false", path.string(),
                     (path / record_name).string());
  }
  std::set<std::string> files;
  for (const std::string& name : names) {
    if (name.find('/') != std::string::npos) throw InputError("report: {} is not the name of a plot", quote(name));
    files.insert({name + ".gp", name + ".png", name + ".svg"});
  }
  folder.plan(files, nullptr);
  for (const std::string& file : files) folder.claim(file);
  for (const std::string& name : names) {
    if (std::filesystem::exists(path / (name + ".gp"))) continue;
    folder.add(name + ".gp", [&](std::ostream& out) { out << gnuplot_script(on_record.at(name)); });
  }
  if (!run_gnuplot(path, {names.begin(), names.end()})) throw std::runtime_error(gnuplot_missing);
  run.print(fmt::format("Drew {} in {}.\n", fmt::join(names, ", "), path.string()));
  return ExitStatus::done;
}

}  // namespace

Command report_command() {
  return {"report",
          "Draw a stored run's plots again",
          "qflip report runs/sweep-20270102-020000",
          {{"folder", "DIR", "The folder of a finished run"}},
          execute_report,
          "folder"};
}

}  // namespace qflip
