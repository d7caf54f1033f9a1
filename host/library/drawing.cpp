#include "host/library/drawing.hpp"

#include "host/checks/bench/plot.hpp"
#include "host/checks/reproduce/plots.hpp"
#include "host/plots/describe.hpp"
#include "host/plots/gnuplot.hpp"
#include "host/plots/script.hpp"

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

void add_plot_files(const std::string& command, std::set<std::string>& files) {
  std::vector<std::string> names = plot_names(command, files);
  if (command == "bench") names.push_back(command);
  for (const std::filesystem::path file : files) {
    if (command == "reproduce" && file.extension() == ".csv" && file.stem() != "results") names.push_back(file.stem());
  }
  for (const std::string& name : names) files.merge(files_of_plot(name));
}

Drawing stage_plots(RunFolder& folder, const std::vector<Plot>& plots, const TableSource& tables) {
  std::vector<std::string> names;
  for (const Plot& plot : plots) {
    folder.write(plot.name + ".gp", [&](std::ostream& out) { out << gnuplot_script(plot, tables).text; });
    names.push_back(plot.name);
  }
  Drawing drawing;
  try {
    drawing.has_gnuplot = run_gnuplot(folder.staging(), names);
  } catch (const std::runtime_error& error) {
    drawing.failure = error.what();
  }
  for (const std::string& name : names) {
    for (const char* extension : picture_extensions) folder.adopt(name + extension);
  }
  return drawing;
}

void draw_plots(Run& run) {
  if (!run.has_folder() || run.cut_short() || run.result().tables.empty()) return;
  try {
    const TableSource tables = tables_of(run.result());
    const Drawing drawing = run.options().flag("no-plots")
                                ? Drawing{}
                                : stage_plots(run.folder(), plots_of(run.describe(), tables), tables);
    if (!drawing.has_gnuplot)
      run.warn(fmt::format("the tables and the .gp scripts are written but not drawn: {}", gnuplot_missing));
    run.fail_at_finish(drawing.failure);
  } catch (const std::exception& error) {
    run.fail_at_finish(fmt::format("the tables are written, but the plots failed: {}", error.what()));
  }
  run.after_drawing(run.folder());
}

}  // namespace qflip
