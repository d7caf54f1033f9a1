// Draws a stored run from its tables and its record. A folder may come from anyone, so no script in it is ever run.
#include "host/library/call.hpp"
#include "host/library/drawing.hpp"
#include "host/plots/gnuplot.hpp"
#include "host/runs/stored_result.hpp"

namespace qflip {
namespace {

// Reads each table or array into `loaded` when it is first asked for.
TableSource stored_tables(const RunFolder& folder, Result& loaded) {
  const auto reader = [&folder](auto& items, const std::vector<std::string>& extensions, auto read) {
    return [&folder, &items, extensions, read](const std::string& name) {
      for (const std::string& extension : extensions) {
        const std::filesystem::path path = folder.path() / (name + extension);
        if (items.contains(name) || !folder.holds(name + extension)) continue;
        if (!is_regular_file(symlink_status(path)))
          throw InputError("report: {} is a link, or no ordinary file; put a copy in its place", path.string());
        items[name] = read(path);
      }
      return items.contains(name) ? &items.at(name) : nullptr;
    };
  };
  return {reader(loaded.tables, {".csv"}, read_data_frame), reader(loaded.arrays, {".npy", ".npz"}, read_stored_array)};
}

// The files of a plot that may be replaced. An edited script stays, and so do the pictures, which it may have drawn.
std::set<std::string> files_to_replace(const RunFolder& folder, const std::string& name,
                                       std::vector<std::string>& remarks) {
  std::set<std::string> files = writable_files(folder, name, remarks);
  const ScriptState state = state_of_script(folder, name + ".gp");
  if (state == ScriptState::as_written) return files;
  files.erase(name + ".gp");
  if (state == ScriptState::from_old_release) {
    remarks.push_back(name + ".gp is from an older qflip, and is left alone");
    return files;
  }
  std::erase_if(files, [&](const std::string& file) { return folder.holds(file); });
  remarks.push_back(fmt::format(
      "{0}.gp has been edited, so it and its pictures are left alone. To draw it, run gnuplot {0}.gp", name));
  return files;
}

void execute_report(const Options& options, Run& run) {
  for (const char* name : {"out", "overwrite", "no-plots"}) options.allow_only_if(false, name, "to other commands");
  if (!options.given("folder")) throw InputError("report: name the folder of a run");
  const std::filesystem::path path = options.text("folder");
  if (read_record(path).is_null())
    throw InputError("report: {} holds no run, since it has no {}", path.string(), record_name);
  RunFolder folder(path);
  if (!folder.holds_complete_run())
    throw InputError("report: the run in {} is unfinished; finish it with `resume`", path.string());

  Result loaded;
  const TableSource tables = stored_tables(folder, loaded);
  std::vector<Plot> plots;
  try {
    plots = plots_of(folder.record(), tables);
  } catch (const Json::exception& error) {
    throw InputError("report: {} is damaged: {}", (path / record_name).string(), error.what());
  }
  if (plots.empty()) throw InputError("report: {} holds no table that has a plot", path.string());

  std::vector<std::string> remarks;
  std::set<std::string> files;
  std::vector<std::string> names;
  for (const Plot& plot : plots) {
    std::set<std::string> own = files_to_replace(folder, plot.name, remarks);
    if (own.empty()) continue;
    files.merge(own);
    names.push_back(plot.name);
    // gnuplot works in the staging folder, where there is only what is written here.
    const Script script = gnuplot_script(plot, tables);
    folder.stage(plot.name + ".gp", [&](std::ostream& out) { out << script.text; });
    for (const std::string& name : script.tables)
      folder.stage(name + ".csv", [&](std::ostream& out) { write_csv(out, *tables.table(name)); });
  }
  if (!run_gnuplot(folder.staging(), names)) throw std::runtime_error(gnuplot_missing);
  for (const std::string& file : files) folder.add_staged(file);
  if (!names.empty()) run.add_summary(fmt::format("Drew {} in {}.\n", fmt::join(names, ", "), path.string()));
  for (const std::string& remark : remarks) run.add_summary(remark + ".\n");
}

}  // namespace

Command report_command() {
  return {{"report",
           "Draw a stored run's plots again",
           "qflip report runs/sweep-20270102-020000",
           {{"folder", FieldType::text, "DIR", "The folder of a finished run"}},
           "folder"},
          execute_report};
}

}  // namespace qflip
