#include "host/checks/reproduce/html_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/input/file.hpp"

namespace qflip {
namespace {

constexpr const char* page_head = R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 16px/1.5 system-ui, sans-serif; max-width: 66rem; margin: 2rem auto; padding: 0 1rem; color: #222 }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ddd }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .8rem; border-bottom: 1px solid #eee; text-align: right }
th:first-child, td:first-child, .facts td { text-align: left }
img { width: 32rem; max-width: 100% }
pre { white-space: pre-wrap; background: #f5f5f5; padding: .5rem .8rem }
summary { cursor: pointer; color: #0072B2 }
.pass { color: #00734f } .FAIL { color: #c00000; font-weight: bold }
</style>
)";

constexpr const char* paper_credit =
    " The numbers of P. Sabes (1993), <cite>Approximating Q-values with basis function representations</cite>, stand "
    "beside them.";
constexpr const char* textbook_credit =
    " A figure with a command is from R. Sutton and A. Barto, <cite>Reinforcement Learning: An Introduction</cite>, "
    "second edition, and that command gives its numbers.";

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    escaped +=
        std::string_view("&<>\"'").find(c) == std::string_view::npos ? std::string(1, c) : fmt::format("&#{};", int{c});
  }
  return escaped;
}

// As an image and not inline, because gnuplot gives every SVG file the same element ids.
std::string embed_svg(const std::filesystem::path& path) {
  std::string encoded;
  for (const char c : read_file(path)) {
    encoded += c < ' ' || c > '~' || std::string_view("%#\"&").find(c) != std::string_view::npos
                   ? fmt::format("%{:02X}", static_cast<unsigned char>(c))
                   : std::string(1, c);
  }
  return fmt::format("<img alt=\"{}\" src=\"data:image/svg+xml,{}\">\n", path.stem().string(), encoded);
}

std::string claim_table(const std::vector<Claim>& claims) {
  if (claims.empty()) return "";
  std::string html = "<table><tr><th>Claim<th>Paper<th>Measured<th>Standard error<th>Expected<th>Verdict\n";
  for (const Claim& claim : claims) {
    html +=
        fmt::format("<tr><td>{0}<td>{1}<td>{2:.5g}<td>{3:.2g}<td>{4}<td class=\"{5}\">{5}\n", escape_html(claim.name),
                    Cell(claim.paper).brief(), claim.measured, claim.se, Cell(claim.expected).brief(), claim.verdict());
  }
  return html + "</table>\n";
}

}  // namespace

std::string html_report(const std::vector<Exhibit>& exhibits, Sources sources, const Facts& facts,
                        const std::filesystem::path& folder) {
  std::string sections;
  std::size_t total = 0;
  Int64 failures = 0;
  for (const Exhibit& exhibit : exhibits) {
    sections += fmt::format("<h2>{}</h2>\n<p>{}</p>\n", escape_html(exhibit.title), escape_html(exhibit.discussion));
    if (!exhibit.command.empty()) sections += fmt::format("<pre>{}</pre>\n", escape_html(exhibit.command));
    std::vector<Claim> prominent;
    std::vector<Claim> others;
    for (const Claim& claim : exhibit.claims) (claim.prominent() ? prominent : others).push_back(claim);
    sections += claim_table(prominent);
    for (const auto& [file, rows] : exhibit.tables) {
      if (const auto path = (folder / file).replace_extension(".svg"); std::filesystem::exists(path))
        sections += embed_svg(path);
    }
    if (!others.empty()) {
      sections += fmt::format(
          "<details><summary>{} measurements that the paper gives no number for, all as "
          "expected</summary>\n{}</details>\n",
          others.size(), claim_table(others));
    }
    total += std::ranges::count_if(exhibit.claims, [](const Claim& claim) { return claim.expected.has_value(); });
    failures += std::ranges::count(exhibit.claims, false, &Claim::holds);
  }
  std::string html =
      page_head + fmt::format("<title>qflip: {} reproduced</title></head><body>\n<h1>{}, reproduced</h1>\n",
                              sources.paper ? "Sabes (1993)" : "Sutton and Barto",
                              sources.paper ? "Approximating Q-values with basis functions" : "The textbook's figures");
  html += fmt::format(
      "<p><strong class=\"{}\">{} of {} measurements are as expected.</strong> Each is held to theory or to an "
      "independent method, within {} standard errors.{}{}</p>\n{}<h2>This run</h2>\n<table class=\"facts\">\n",
      failures == 0 ? "pass" : "FAIL", total - failures, total, allowed_standard_errors,
      sources.paper ? paper_credit : "", sources.textbook ? textbook_credit : "", sections);
  for (const auto& [name, value] : facts) html += fmt::format("<tr><th>{}<td>{}\n", name, escape_html(value));
  return html + "</table></body></html>\n";
}

}  // namespace qflip
