#include "host/cli/command.hpp"
#include "host/input/file.hpp"
#include "host/report/drawing_only.hpp"
#include "host/reproduce/scripted_plots.hpp"

namespace qflip {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_script(const fs::path& folder, const std::string& name, const std::string& cause) {
  throw InputError("report: {} {}, so nothing is drawn. If you trust it, run gnuplot on it in its folder",
                   (folder / (name + ".gp")).string(), cause);
}

// A script in the folder outranks the record, so that edits to it survive.
std::map<std::string, Plot> stored_plots(const RunFolder& folder) {
  std::map<std::string, Plot> plots;
  for (const Json& plot : folder.record().value("plots", Json::array()))
    plots[plot.at("name")] = {plot.at("name"), plot.at("commands"), plot.at("width"), plot.at("height")};
  for (const fs::path file : folder.record()["files"].get<std::vector<std::string>>()) {
    if (file.extension() != ".gp" || !fs::exists(folder.path() / file)) continue;
    const std::optional<Plot> plot = plot_in_script(file.stem(), read_file(folder.path() / file));
    if (!plot) refuse_script(folder.path(), file.stem(), "does not begin and end as qflip wrote it");
    plots[plot->name] = *plot;
  }
  return plots;
}

void require_harmless(const Plot& plot, const fs::path& folder) {
  const bool has_plain_name = plot.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
  if (!has_plain_name || !plot.has_drawable_size())
    throw InputError("report: {} is not a plot that qflip draws", quote(plot.name));
  const std::optional<std::string> statement = find_more_than_drawing(plot.commands);
  if (statement && std::ranges::count(scripted_plots, plot.commands) == 0)
    refuse_script(folder, plot.name, fmt::format("may do more than draw, at {}", quote(*statement)));
  for (const std::string_view text : quoted_texts(plot.commands)) {
    std::error_code no_file;
    const fs::path file = fs::canonical(folder / text, no_file);
    if (!no_file && !fs::is_directory(file) && !fs::equivalent(file.parent_path(), folder))
      refuse_script(folder, plot.name, fmt::format("names {}, a file outside its folder", quote(text)));
  }
  for (const char* format : {".png", ".svg"}) {
    if (fs::is_symlink(folder / (plot.name + format)))
      refuse_script(folder, plot.name, fmt::format("would write through the link {}{}", plot.name, format));
  }
}

ExitStatus execute_report(const Options& options, Run& run) {
  for (const char* name : {"out", "overwrite", "no-plots"}) options.allow_only_if(false, name, "to other commands");
  if (!options.given("folder")) throw InputError("report: name the folder of a run");
  const fs::path path = options.text("folder");
  if (read_record(path).is_null())
    throw InputError("report: {} holds no run, since it has no {}", path.string(), record_name);
  RunFolder folder(path);
  if (!folder.holds_complete_run())
    throw InputError("report: the run in {} is unfinished; finish it with --resume", path.string());

  const std::map<std::string, Plot> plots = stored_plots(folder);
  if (plots.empty()) {
    throw InputError("report: {} records no plots; repeat the run with --config {} --no-plots=false", path.string(),
                     (path / record_name).string());
  }
  std::vector<std::string> names;
  std::set<std::string> files;
  for (const auto& [name, plot] : plots) {
    require_harmless(plot, path);
    names.push_back(name);
    files.insert({name + ".gp", name + ".png", name + ".svg"});
  }
  folder.plan(files, nullptr);
  for (const std::string& file : files) folder.claim(file);
  for (const std::string& name : names) {
    if (fs::exists(path / (name + ".gp"))) continue;
    folder.add(name + ".gp", [&](std::ostream& out) { out << gnuplot_script(plots.at(name)); });
  }
  if (!run_gnuplot(path, names)) throw std::runtime_error(gnuplot_missing);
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
