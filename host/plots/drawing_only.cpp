#include "host/plots/drawing_only.hpp"

#include <algorithm>
#include <array>

#include "host/input/text.hpp"

namespace qflip {
namespace {

using Tokens = std::vector<std::string_view>;

constexpr std::string_view drawing_options =
    "arrow autoscale border boxwidth cblabel cbrange cbtics datafile format grid key label logscale margins multiplot "
    "offsets palette size style tics title xlabel xrange xtics ylabel yrange ytics";
constexpr std::string_view defined_functions = "across down only row_if";
constexpr std::string_view before_parentheses =
    "abs column defined exp floor int log log10 sqrt strcol using xtics ytics";
constexpr std::string_view before_brackets = "cbrange xrange yrange";
// Any other format could spell a character that quoted text may not hold.
constexpr std::array<std::string_view, 2> harmless_formats = {R"(sprintf("%.2f",)", R"(gprintf("%.1s%c",)"};

bool is_among(std::string_view word, std::string_view words) { return std::ranges::count(split(words, ' '), word) > 0; }

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || c == '_'; }

// gnuplot pipes from a name that starts with <, expands ~, ` and @, and reads \074 as <.
bool is_plain_text(std::string_view text) {
  const auto is_control = [](unsigned char c) { return c < ' '; };
  const bool leaves_folder = text.starts_with('/') || text.find("../") != std::string_view::npos;
  return !leaves_folder && text.find_first_of("<~`@\\") == std::string_view::npos &&
         std::ranges::none_of(text, is_control);
}

// Zero if the text starts with nothing in the subset. Capitals would reach variables such as GPVAL_PWD.
std::size_t token_length(std::string_view text) {
  const auto run_of = [&](auto belongs) {
    std::size_t length = 1;
    while (length < text.size() && belongs(length)) ++length;
    return length;
  };
  for (const std::string_view whole :
       Tokens{harmless_formats[0], harmless_formats[1], "NaN", "==", "!=", "<=", ">=", "&&", "||"}) {
    if (text.starts_with(whole)) return whole.size();
  }
  if (text[0] == '"') {
    const std::size_t end = text.find('"', 1);
    return end != std::string_view::npos && is_plain_text(text.substr(1, end - 1)) ? end + 1 : 0;
  }
  if (is_letter(text[0])) return run_of([&](std::size_t k) { return is_letter(text[k]) || is_digit(text[k]); });
  // A point anywhere but in a number would join texts.
  if (is_digit(text[0])) {
    return run_of([&, points = 0](std::size_t k) mutable {
      return is_digit(text[k]) || (text[k] == '.' && points++ == 0 && is_digits(text.substr(k + 1, 1)));
    });
  }
  return std::string_view("()[]+-*/%,:?<>=").find(text[0]) != std::string_view::npos ? 1 : 0;
}

std::optional<Tokens> tokenise(std::string_view statement) {
  Tokens tokens;
  while (!statement.empty()) {
    const std::size_t length = statement[0] == ' ' ? 1 : token_length(statement);
    if (length == 0) return std::nullopt;
    if (statement[0] != ' ') tokens.push_back(statement.substr(0, length));
    statement.remove_prefix(length);
  }
  return tokens;
}

// How many tokens say what kind of statement it is. Zero for a kind outside the subset.
std::size_t head_length(const Tokens& tokens) {
  if (tokens[0] == "plot") return 1;
  if (is_among(tokens[0], "set unset")) return tokens.size() > 1 && is_among(tokens[1], drawing_options) ? 1 : 0;
  const bool defines = tokens.size() > 5 && tokens[1] == "(" && tokens[3] == ")" && tokens[4] == "=";
  return defines && is_among(tokens[0], defined_functions) ? 5 : 0;
}

bool only_draws(std::string_view statement) {
  const std::optional<Tokens> tokens = tokenise(statement);
  if (!tokens || tokens->empty()) return tokens.has_value();
  const std::size_t head = head_length(*tokens);
  for (std::size_t k = head; head > 0 && k < tokens->size(); ++k) {
    const std::string_view token = (*tokens)[k];
    const std::string_view before = (*tokens)[k - 1];
    const bool calls = token == "(" && is_letter(before[0]) && !before.ends_with(',');
    if (calls && !is_among(before, before_parentheses) && !is_among(before, defined_functions)) return false;
    // Anywhere else, brackets would cut a text or start a loop.
    const bool opens_range = k == 2 && (*tokens)[0] == "set" && is_among(before, before_brackets);
    if (token == "=" || (token == "[" && !opens_range)) return false;
  }
  return head > 0;
}

}  // namespace

std::optional<std::string> find_more_than_drawing(std::string_view commands) {
  std::string statement;
  for (const std::string_view line : split(commands, '\n')) {
    const bool continues = line.ends_with(" \\") && std::ranges::count(line, '"') % 2 == 0;  // between tokens
    statement += line.substr(0, line.size() - (continues ? 1 : 0));
    if (continues) continue;
    if (!only_draws(statement)) return statement;
    statement.clear();
  }
  return commands.ends_with('\\') ? std::optional(statement) : std::nullopt;
}

std::vector<std::string_view> quoted_texts(std::string_view commands) {
  const std::vector<std::string_view> parts = split(commands, '"');
  std::vector<std::string_view> texts;
  for (std::size_t k = 1; k < parts.size(); k += 2) texts.push_back(parts[k]);
  return texts;
}

}  // namespace qflip
