#include "host/model/mdp/track.hpp"

#include <algorithm>
#include <bitset>
#include <cctype>
#include <regex>
#include <span>

#include "host/errors.hpp"
#include "host/input/file.hpp"
#include "host/input/text.hpp"

namespace qflip {
namespace {

constexpr int longest_side = 10'000;

struct Line {
  std::string_view text;
  int number;
};

struct Header {
  std::string_view alphabet = "#.SF";  // in the order of Terrain
  std::optional<int> rows;
  std::optional<int> columns;
};

// Without the quotation marks and the empty cells that a spreadsheet adds.
std::string_view bare_text(const Line& line) {
  constexpr std::string_view added = " \t,;\"";
  const std::string_view text = line.text.substr(0, line.text.find_last_not_of(added) + 1);
  return text.substr(std::min(text.find_first_not_of(added), text.size()));
}

bool is_blank(const Line& line) { return bare_text(line).empty(); }

// Takes two letters that no format uses, so that a mistyped row of cells is not passed over. Nor is a setting.
bool is_title(const Line& line) {
  const std::string text = lowercase(bare_text(line).substr(0, 200));
  std::bitset<256> letters;
  for (const unsigned char c : text) {
    if ((std::isalpha(c) != 0 || c > 127) && std::string_view("sfgx").find(c) == std::string_view::npos) letters.set(c);
  }
  const auto cells = std::ranges::count_if(text, [](char c) { return c == '#' || c == '.' || c == '@'; });
  static const std::regex setting(R"(^\W{0,9}(dim\b|discount|error|use(max|error)|maxcost)|^\w+[\s:=]+[01]?[.,]\d+$)");
  return letters.count() >= 2 && 2 * cells < std::ssize(text) && !std::regex_search(text, setting);
}

void read_zmdp_setting(const Line& line, Track& track) {
  const std::string_view text = bare_text(line);
  if (text.empty()) return;
  const std::string_view name = text.substr(0, text.find_first_of(" \t"));
  const std::string key = lowercase(name);
  const auto value = [&](Range range) {
    std::string number(text.substr(name.size()));
    std::ranges::replace(number, ',', '.');
    return parse_number(fmt::format("{}:{}: {}", track.source, line.number, name), number, range);
  };
  if (key == "discount") {
    track.gamma = value({0, 1});
  } else if (key == "errorprobability") {
    track.slip = value({0, 1});
  } else if (key == "useerroriswind") {
    if (value({0, 1}) != 0) {
      throw InputError("{}:{}: {} asks for wind, but qflip's cars only slip", track.source, line.number, name);
    }
  } else if (key != "usemaxcost" && key != "maxcost") {  // hints for ZMDP's own solver
    if (is_title(line) && !to_number(trim(text.substr(name.size())))) return;
    throw InputError("{}:{}: unknown setting {}; begin a comment with '#'", track.source, line.number, quote(name));
  }
}

// Removes the titles and the header from `lines`.
Header take_header(std::vector<Line>& lines, Track& track) {
  const auto rule = std::ranges::find_if(lines, [](const Line& line) { return bare_text(line).starts_with("---"); });
  if (rule != lines.end()) {
    const auto is_comment = [](const Line& line) { return line.text.starts_with('#'); };
    for (const Line& line : std::span(lines.begin(), rule)) {
      if (!is_comment(line)) read_zmdp_setting(line, track);
    }
    lines.erase(lines.begin(), rule + 1);
    std::erase_if(lines, is_comment);
    return {"@ sf"};
  }
  const auto is_preamble = [](const Line& line) { return is_blank(line) || is_title(line); };
  lines.erase(lines.begin(), std::ranges::find_if_not(lines, is_preamble));
  const auto take_sizes = [&](const std::regex& pattern) {
    std::vector<int> sizes;
    const std::string text = lines.empty() ? "" : lowercase(bare_text(lines.front()).substr(0, 80));
    if (std::smatch match; std::regex_match(text, match, pattern)) {
      for (std::size_t i = 1; i < match.size(); ++i) sizes.push_back(std::stoi(match[i]));
      lines.erase(lines.begin());
    }
    return sizes;
  };
  static const std::regex named_sizes(R"(dim:\s*(\d{1,9})\s+(\d{1,9}))");
  static const std::regex two_sizes(R"((\d{1,9})[ "]*[,;\t][ "]*(\d{1,9}))");
  static const std::regex one_size(R"((\d{1,9}))");
  if (const auto size = take_sizes(named_sizes); !size.empty()) return {"x.sg", size[0], size[1]};
  if (const auto size = take_sizes(two_sizes); !size.empty()) return {"#.SF", size[0], size[1]};
  const auto columns = take_sizes(one_size);
  if (columns.empty()) return {};
  const auto rows = take_sizes(one_size);
  if (rows.empty()) throw InputError("{}: expected the number of rows below the number of columns", track.source);
  return {"X SG", rows[0], columns[0]};
}

// A spreadsheet, pandas or NumPy may quote the row, or give each cell a field of its own.
std::string join_cells(std::string_view row, bool space_is_road) {
  std::string cells(row.substr(0, std::size_t{8} * longest_side));
  if (row.size() > cells.size()) return cells;
  std::erase(cells, '"');
  cells.erase(cells.find_last_not_of(space_is_road ? ",;\t" : ",;\t ") + 1);
  const char separator = cells.size() > 2 ? cells[1] : '\0';
  bool separated = separator == ',' || separator == ';' || separator == '\t' || (separator == ' ' && !space_is_road);
  std::string joined;
  for (std::size_t k = 0; separated && k < cells.size(); k += 2) {
    joined.push_back(cells[k]);
    separated = k + 1 == cells.size() || cells[k + 1] == separator;
  }
  return separated ? joined : cells;
}

void require_track_fits(const Track& track, int line, std::size_t side) {
  if (side > longest_side)
    throw InputError("{}:{}: a track has at most {} rows and columns", track.source, line, longest_side);
}

void read_row(const Line& line, const Header& header, Track& track) {
  // Where a space is road, only spaces past a known width are stray.
  std::string cells = join_cells(line.text, header.alphabet[1] == ' ');
  const std::size_t kept = header.columns.value_or(track.rows == 0 ? INT32_MAX : track.columns);
  while (cells.size() > kept && (cells.back() == ' ' || cells.back() == '\t')) cells.pop_back();
  require_track_fits(track, line.number, cells.size());

  const std::string alphabet = lowercase(header.alphabet);
  const std::string lower = lowercase(cells);
  for (std::size_t column = 0; column < cells.size(); ++column) {
    const auto terrain = std::ranges::find(alphabet, lower[column]);
    if (terrain == alphabet.end()) {
      throw InputError("{}:{}: unknown cell {} in column {}; this format has '{}' for wall, road, start and finish",
                       track.source, line.number,
                       static_cast<unsigned char>(cells[column]) > 127 ? "(not ASCII)" : quote(cells.substr(column, 1)),
                       column + 1, fmt::join(header.alphabet, "' '"));
    }
    track.cells.push_back(static_cast<Terrain>(terrain - alphabet.begin()));
  }
  if (track.rows++ == 0) track.columns = header.columns.value_or(static_cast<int>(cells.size()));
  if (std::ssize(cells) != track.columns) {
    throw InputError("{}:{}: the track is ragged: this row has {} cells, but {} has {}", track.source, line.number,
                     cells.size(), header.columns ? "the header" : "the first", track.columns);
  }
}

}  // namespace

Track parse_track(std::string_view text, const std::string& source) {
  Track track{.source = source};
  std::vector<Line> lines;
  for (Lines reader(text, source); reader.next();) {
    if (!reader.text().empty()) lines.push_back({reader.text(), reader.number()});
    require_track_fits(track, reader.number(), lines.size() / 4);  // leaves room for comments and blank rows
  }
  const Header header = take_header(lines, track);
  // Where a space is road, a row of spaces as wide as the track is one of its rows.
  const auto first_row = std::ranges::find_if_not(lines, is_blank);
  const auto width = static_cast<std::size_t>(header.columns.value_or(
      first_row == lines.end() ? 0 : static_cast<int>(join_cells(first_row->text, true).size())));
  std::erase_if(lines, [&](const Line& line) {
    return is_blank(line) && (header.alphabet[1] != ' ' || join_cells(line.text, true).size() < width);
  });
  if (!lines.empty()) require_track_fits(track, lines.back().number, lines.size());
  for (const Line& line : lines) read_row(line, header, track);
  if (header.rows.value_or(track.rows) != track.rows) {
    throw InputError("{}:1: the header gives {} rows, but {} follow", source, *header.rows, track.rows);
  }
  for (const auto& [terrain, name] : {std::pair(Terrain::start, "start"), {Terrain::finish, "finish"}}) {
    if (std::ranges::find(track.cells, terrain) == track.cells.end()) {
      throw InputError("{}: the track has no {} cell ('{}')", source, name, header.alphabet[static_cast<int>(terrain)]);
    }
  }
  return track;
}

}  // namespace qflip
