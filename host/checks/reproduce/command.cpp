#include "host/checks/commands.hpp"
#include "host/checks/reproduce/flip_figures.hpp"
#include "host/checks/reproduce/html_report.hpp"
#include "host/checks/reproduce/racetrack_figures.hpp"
#include "host/checks/reproduce/small_examples.hpp"
#include "host/checks/reproduce/textbook.hpp"
#include "host/experiments/commands.hpp"
#include "host/version.hpp"

namespace qflip {
namespace {

constexpr const char* whole_textbook = "textbook";

std::vector<Figure> paper_figures() {
  return {figure1(), figure2(), figure3(), figure4(), figure5(), racetrack_figure(), td_figure()};
}

// Without a name, those of the paper.
std::vector<Figure> chosen_figures(const Options& options, Sources& sources) {
  std::vector<Figure> figures = options.pick("figures", paper_figures());
  sources.paper = !figures.empty();
  if (!options.given("figures")) return figures;
  const bool whole = !options.pick("figures", std::vector<Figure>{{whole_textbook}}).empty();
  for (const Figure& figure : whole ? textbook_figures() : options.pick("figures", textbook_figures())) {
    figures.push_back(figure);
    sources.textbook = true;
  }
  return figures;
}

void execute_reproduce(const Options& options, Run& run) {
  const bool checks = options.flag("check");
  const ReproduceSettings settings{options.seed(), options.number<Int64>("trials"),
                                   [&run](const Given& given) { return run.run_within(learn_command(), given); }};
  if (checks && settings.trials < fewest_checked_trials) {
    throw InputError("`trials`: `check` needs at least {} to keep false alarms rare", fewest_checked_trials);
  }
  std::vector<std::function<Exhibit()>> jobs;
  std::set<std::string> files = {"results.csv", "report.html"};
  Sources sources;
  for (const Figure& figure : chosen_figures(options, sources)) {
    jobs.push_back(figure.prepare(settings, run.executor()));
    for (const std::string& panel : figure.panels) files.insert(panel + ".csv");
  }
  run.begin(files);

  std::vector<Exhibit> exhibits(jobs.size());
  std::ranges::transform(jobs, exhibits.begin(), [](const auto& job) { return job(); });
  std::vector<Claim> claims;
  for (const Exhibit& exhibit : exhibits) {
    for (const auto& [file, rows] : exhibit.tables) run.add_table(file, tabulate(rows, std::identity{}));
    claims.insert(claims.end(), exhibit.claims.begin(), exhibit.claims.end());
  }
  run.add_table("results.csv", tabulate(claims, std::mem_fn(&Claim::row)));
  const Facts facts = {{"Command", run.command_line()},
                       {"Device", run.describe_device()},
                       {"Version", fmt::format("qflip {} ({})", version, commit)},
                       {"Time", fmt::format("{:.1f} s", run.seconds())}};
  run.after_drawing = [exhibits, sources, facts](RunFolder& folder) {
    folder.write("report.html",
                 [&](std::ostream& out) { out << html_report(exhibits, sources, facts, folder.staging()); });
  };

  const Int64 total = std::ranges::count_if(claims, [](const Claim& claim) { return claim.expected.has_value(); });
  const Int64 failures = std::ranges::count(claims, false, &Claim::holds);
  for (const Exhibit& exhibit : exhibits) {
    if (!exhibit.command.empty()) run.add_summary(fmt::format("{}\n  {}\n", exhibit.title, exhibit.command));
  }
  std::erase_if(claims, [](const Claim& claim) { return !claim.prominent(); });
  run.add_summary(claims.empty() ? "" : format_summary(tabulate(claims, std::mem_fn(&Claim::row)), {}, 40));
  run.add_summary(fmt::format("{} of {} measurements are as expected{}.\n", total - failures, total,
                              run.has_folder() ? "; see report.html" : ""));
  if (checks && failures > 0)
    run.fail_check(fmt::format("{} measurements are not as expected; see {}results.csv", failures,
                               run.has_folder() ? (run.folder().path() / "").string() : ""));
}

}  // namespace

Command reproduce_command() {
  std::vector<std::string> names;
  for (const std::vector<Figure>& figures : {paper_figures(), {{whole_textbook}}, textbook_figures()}) {
    for (const Figure& figure : figures) names.push_back(figure.name);
  }
  return {
      {"reproduce",
       "Redo the experiments of Sabes (1993) or of Sutton and Barto, and hold them to theory",
       "qflip reproduce fig3 fig4 --check",
       {choices_field("figures", names, "By default, all of Sabes's; textbook is all of Sutton and Barto's"),
        flag_field("check", "Exit with status 1 if a measurement is not as expected"),
        number_field("trials", "T", Range::counts(10, 1e7),
                     "Trials for each cell of Figure 3(b), or learners for a textbook figure; the rest scale with it",
                     "1000")},
       "figures"},
      execute_reproduce};
}

}  // namespace qflip
