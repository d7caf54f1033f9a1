#include "host/library/call.hpp"
#include "host/plots/redraw.hpp"

namespace qflip {
namespace {

void execute_report(const Options& options, Run& run) {
  for (const char* name : {"out", "overwrite", "no-plots"}) options.allow_only_if(false, name, "to other commands");
  if (!options.given("folder")) throw InputError("report: name the folder of a run");
  const std::filesystem::path path = options.text("folder");
  if (read_record(path).is_null())
    throw InputError("report: {} holds no run, since it has no {}", path.string(), record_name);
  RunFolder folder(path);
  if (!folder.holds_complete_run())
    throw InputError("report: the run in {} is unfinished; finish it with `resume`", path.string());

  const std::vector<std::string> names = redraw_plots(folder);
  if (names.empty()) {
    throw InputError("report: {} records no plots; repeat the run with `config` {} `no-plots`=false", path.string(),
                     (path / record_name).string());
  }
  run.add_summary(fmt::format("Drew {} in {}.\n", fmt::join(names, ", "), path.string()));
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
