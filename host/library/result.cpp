// A result, to and from its folder.
#include "host/plots/gnuplot.hpp"
#include "host/runs/checkpoint.hpp"
#include "host/runs/stored_result.hpp"

namespace qflip {

std::string Result::plots() const { return "[]"; }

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
  target.plan(files, description);

  for (const auto& [name, table] : tables) write_table(target, name, table);
  for (const auto& [name, array] : arrays) write_array(target, name, array);
  if (!checkpoint.empty()) target.write(checkpoint_name, [&](std::ostream& out) { out << checkpoint; });
  target.finish(description, true);
}

Result load(const std::filesystem::path& folder) { return read_result(folder); }

}  // namespace qflip
