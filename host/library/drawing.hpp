// The plots of any command, and their files.
#pragma once

#include "host/plots/script.hpp"
#include "host/runs/run.hpp"

namespace qflip {

// Refers to the result.
TableSource tables_of(const Result& result);

// Laid out.
std::vector<Plot> plots_of(const Json& record, const TableSource& tables);

// Its script and its pictures.
std::set<std::string> files_of_plot(const std::string& name);

// The same, but for any that is a user's own file. That gets a remark, which is a sentence without its full stop.
std::set<std::string> writable_files(const RunFolder& folder, const std::string& name,
                                     std::vector<std::string>& remarks);

// A script that the folder's run does not have counts as written.
ScriptState state_of_script(const RunFolder& folder, const std::string& file);

struct Drawing {
  std::vector<std::string> remarks;
  std::string failure;  // for the caller to report once the tables are safe
};

// Writes the scripts and draws them. The tables must have been written to the folder, which must not be finished yet.
// The edited scripts of an earlier run stay.
Drawing stage_plots(RunFolder& folder, const std::vector<Plot>& plots, const TableSource& tables);

// Call this between a command's work and Run::finish.
void draw_plots(Run& run);

}  // namespace qflip
