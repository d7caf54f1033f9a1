#include "host/plots/redraw.hpp"

#include "host/checks/reproduce/scripted_plots.hpp"
#include "host/errors.hpp"
#include "host/input/file.hpp"
#include "host/input/text.hpp"
#include "host/plots/drawing_only.hpp"
#include "host/plots/gnuplot.hpp"

namespace qflip {
namespace {

namespace fs = std::filesystem;

struct StoredPlot {
  Plot plot;
  fs::path source;  // its script, or the record
};

[[noreturn]] void refuse_plot(const fs::path& source, const std::string& cause) {
  throw InputError("report: {} {}, so nothing is drawn{}", source.string(), cause,
                   source.extension() == ".gp" ? ". If you trust it, run gnuplot on it in its folder" : "");
}

// A script in the folder outranks the record, so that edits to it survive.
std::map<std::string, StoredPlot> stored_plots(const RunFolder& folder) {
  std::map<std::string, StoredPlot> plots;
  const fs::path record = folder.path() / record_name;
  try {
    for (const Json& plot : folder.record().value("plots", Json::array()))
      plots[plot.at("name")] = {{plot.at("name"), plot.at("commands"), plot.at("width"), plot.at("height")}, record};
  } catch (const Json::exception&) {
    refuse_plot(record, "has a plot without its name, commands, width and height");
  }
  for (const std::string file : folder.record()["files"]) {
    const fs::path script = folder.path() / file;
    if (script.extension() != ".gp" || !fs::is_regular_file(script)) continue;
    const std::optional<Plot> plot = plot_in_script(script.stem(), read_text(script));
    if (!plot) refuse_plot(script, "does not begin and end as qflip wrote it");
    plots[plot->name] = {*plot, script};
  }
  return plots;
}

void require_only_drawing(const StoredPlot& stored) {
  const auto& [plot, source] = stored;
  if (plot.name.empty() || plot.name.size() > 100 ||
      plot.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos)
    refuse_plot(source, fmt::format("calls a plot {}, which is not a plain name", quote(plot.name)));
  if (!plot.has_drawable_size())
    refuse_plot(source, fmt::format("asks for a size of {} by {}", plot.width, plot.height));
  const std::optional<std::string> statement = find_more_than_drawing(plot.commands);
  if (statement && std::ranges::count(scripted_plots, plot.commands) == 0)
    refuse_plot(source, fmt::format("may do more than draw, at {}", quote(*statement)));
}

void copy_tables(const StoredPlot& stored, const RunFolder& folder) {
  for (const std::string_view text : quoted_texts(stored.plot.commands)) {
    if (!text.ends_with(".csv") || text.find('/') != std::string_view::npos) continue;
    if (std::error_code unreadable; !fs::is_regular_file(fs::symlink_status(folder.path() / text, unreadable)))
      refuse_plot(stored.source, fmt::format("reads {}, which is missing or a link", quote(text)));
    fs::copy_file(folder.path() / text, folder.staging() / text, fs::copy_options::skip_existing);
  }
}

}  // namespace

std::vector<std::string> redraw_plots(RunFolder& folder) {
  const std::map<std::string, StoredPlot> plots = stored_plots(folder);
  std::vector<std::string> names;
  std::set<std::string> files;
  for (const auto& [name, stored] : plots) {
    require_only_drawing(stored);
    names.push_back(name);
    files.insert({name + ".gp", name + ".png", name + ".svg"});
  }
  folder.plan(files, nullptr);

  // gnuplot works where there is nothing but what was checked.
  for (const auto& [name, stored] : plots) {
    copy_tables(stored, folder);
    folder.stage(name + ".gp", [&plot = stored.plot](std::ostream& out) { out << gnuplot_script(plot); });
  }
  if (!run_gnuplot(folder.staging(), names)) throw std::runtime_error(gnuplot_missing);
  for (const auto& [name, stored] : plots) {
    if (fs::is_empty(folder.staging() / (name + ".png"))) refuse_plot(stored.source, "has no plot command");
    if (stored.source.extension() == ".gp") files.erase(name + ".gp");
  }
  for (const std::string& file : files) folder.add_staged(file);
  return names;
}

}  // namespace qflip
