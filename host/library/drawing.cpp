#include "host/library/drawing.hpp"

#include "host/checks/bench/plot.hpp"
#include "host/checks/reproduce/plots.hpp"
#include "host/input/file.hpp"
#include "host/input/inputs.hpp"
#include "host/plots/describe.hpp"
#include "host/plots/gnuplot.hpp"

namespace qflip {

TableSource tables_of(const Result& result) {
  const auto finder = [](const auto& items) {
    return [&items](const std::string& name) { return items.contains(name) ? &items.at(name) : nullptr; };
  };
  return {finder(result.tables), finder(result.arrays)};
}

std::vector<Plot> plots_of(const Json& record, const TableSource& tables) {
  const std::string command = record.value("command", "");
  std::vector<Plot> plots = command == "reproduce" ? reproduce_plots(tables)
                            : command == "bench"   ? bench_plots(record, tables)
                                                   : describe_plots(record, tables);
  for (Plot& plot : plots) plot = lay_out(std::move(plot), tables);
  return plots;
}

std::set<std::string> files_of_plot(const std::string& name) {
  std::set<std::string> files = {name + ".gp"};
  for (const char* extension : picture_extensions) files.insert(name + extension);
  return files;
}

std::set<std::string> writable_files(const RunFolder& folder, const std::string& name,
                                     std::vector<std::string>& remarks) {
  std::set<std::string> files;
  for (const std::string& file : files_of_plot(name)) {
    if (folder.is_foreign(file)) {
      remarks.push_back(file + " was not written by qflip, and is left alone");
    } else {
      files.insert(file);
    }
  }
  return files;
}

ScriptState state_of_script(const RunFolder& folder, const std::string& file) {
  if (!folder.holds(file)) return ScriptState::as_written;
  const Inputs not_of_any_run;
  return is_regular_file(folder.path() / file) ? state_of_script(read_file(folder.path() / file)) : ScriptState::edited;
}

Drawing stage_plots(RunFolder& folder, const std::vector<Plot>& plots, const TableSource& tables) {
  Drawing drawing;
  std::set<std::string> files;
  std::vector<std::string> names;
  for (const Plot& plot : plots) {
    folder.stage(plot.name + ".gp", [&](std::ostream& out) { out << gnuplot_script(plot, tables).text; });
    files.merge(writable_files(folder, plot.name, drawing.remarks));
    names.push_back(plot.name);
  }
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    const std::string file = entry.path().filename();
    if (!file.ends_with(".gp") || state_of_script(folder, file) != ScriptState::edited) continue;
    folder.keep(file);
    files.erase(file);
    drawing.remarks.push_back(file + " has been edited, so it stays as it was, and has drawn none of the new pictures");
  }
  try {
    if (!run_gnuplot(folder.staging(), names))
      drawing.remarks.push_back(
          fmt::format("the tables and the .gp scripts are written but not drawn: {}", gnuplot_missing));
  } catch (const std::runtime_error& error) {
    drawing.failure = error.what();
  }
  for (const std::string& file : files) folder.adopt(file);
  return drawing;
}

void draw_plots(Run& run) {
  if (!run.has_folder() || run.cut_short() || run.result().tables.empty()) return;
  try {
    const TableSource tables = tables_of(run.result());
    const Drawing drawing = stage_plots(
        run.folder(), run.options().flag("no-plots") ? std::vector<Plot>{} : plots_of(run.describe(), tables), tables);
    for (const std::string& remark : drawing.remarks) run.warn(remark);
    run.fail_at_finish(drawing.failure);
  } catch (const std::exception& error) {
    run.fail_at_finish(fmt::format("the tables are written, but the plots failed: {}", error.what()));
  }
  run.after_drawing(run.folder());
}

}  // namespace qflip
