// A result, to and from its folder.
#include "host/library/drawing.hpp"
#include "host/runs/checkpoint.hpp"
#include "host/runs/stored_result.hpp"

namespace qflip {

std::string Result::plots() const {
  return record.empty() ? "[]" : to_json(plots_of(Json::parse(record), tables_of(*this))).dump();
}

void Result::save(const std::filesystem::path& folder, bool overwrite) const {
  if (record.empty()) throw InputError("only a finished run can be saved");
  RunFolder target(folder);
  if (!target.record().is_null() && !overwrite)
    throw InputError("{} already holds a run; name another folder, or set `overwrite`", folder.string());
  std::set<std::string> files;
  for (const auto& [name, table] : tables) files.insert(name + ".csv");
  for (const auto& [name, array] : arrays) files.insert(array_file(name, array));
  if (!checkpoint.empty()) files.insert(checkpoint_name);
  Json description = Json::parse(record);
  description.erase("complete");
  const bool draws = !description.value("settings", Json::object()).contains("no-plots") ||
                     description["settings"]["no-plots"] == "false";
  const std::vector<Plot> drawn = draws ? plots_of(description, tables_of(*this)) : std::vector<Plot>{};
  // These too, since there is no way to warn of a plot that is left out.
  for (const Plot& plot : drawn) files.merge(files_of_plot(plot.name));
  target.plan(files, description);

  for (const auto& [name, table] : tables) write_table(target, name, table);
  for (const auto& [name, array] : arrays) write_array(target, name, array);
  if (!checkpoint.empty()) target.write(checkpoint_name, [&](std::ostream& out) { out << checkpoint; });
  const Drawing drawing = stage_plots(target, drawn, tables_of(*this));
  target.finish(description, true);
  if (!drawing.failure.empty()) throw std::runtime_error(drawing.failure);
}

Result load(const std::filesystem::path& folder) { return read_result(folder); }

}  // namespace qflip
