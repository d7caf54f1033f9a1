#include "host/checks/bench/baseline.hpp"

#include "host/errors.hpp"
#include "host/input/records.hpp"
#include "host/input/text.hpp"

namespace qflip {

std::vector<BaselineRow> read_baseline(const std::filesystem::path& folder) {
  const std::string source = folder / "results.csv";
  const std::string text = read_file(source);
  Records records(text, source);
  records.next();
  const std::vector<std::string> header(records.fields().begin(), records.fields().end());
  const auto field = [&](const char* name) {
    const auto column = std::ranges::find(header, name) - header.begin();
    if (column == std::ssize(header))
      throw InputError("`baseline`: {} has no column {}, so it is not from `qflip bench`", source, name);
    return std::string(column < std::ssize(records.fields()) ? records.fields()[column] : "");
  };
  const auto rate = [&](const char* name) {
    return parse_number(fmt::format("{}:{}: {}", source, records.line(), name), field(name), Range::above(0, 1e30));
  };
  std::vector<BaselineRow> rows;
  while (records.next()) {
    if (field("rate").empty()) continue;
    rows.push_back(
        {field("workload"), field("device"), field("hardware"), {rate("rate"), rate("rate_low"), rate("rate_high")}});
  }
  if (rows.empty()) throw InputError("`baseline`: {} holds no rates", source);
  return rows;
}

}  // namespace qflip
