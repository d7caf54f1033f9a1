#include "host/input/file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "host/checksum.hpp"
#include "host/errors.hpp"
#include "host/input/inputs.hpp"
#include "host/input/matrix.hpp"

namespace qflip {

bool input_exists(const std::filesystem::path& name) {
  std::error_code unreadable;
  return is_array(name) || exists(name, unreadable);
}

std::string read_file(const std::filesystem::path& path) {
  std::ifstream stream(path, std::ios::binary);
  std::string content;
  const auto make_room = [&](std::size_t bytes) {
    if (bytes > most_file_bytes)
      throw InputError("{}: a file may hold at most {} GiB", path.string(), most_file_bytes >> 30);
    content.reserve(bytes);
  };
  if (stream && std::filesystem::is_regular_file(path)) make_room(std::filesystem::file_size(path));
  std::array<char, 1 << 16> block{};
  while (stream.read(block.data(), block.size()) || stream.gcount() > 0) {
    make_room(content.size() + static_cast<std::size_t>(stream.gcount()));
    content.append(block.data(), static_cast<std::size_t>(stream.gcount()));
  }
  if (!stream.eof()) throw InputError("{}: cannot be read: {}", path.string(), std::generic_category().message(errno));
  if (Inputs* inputs = Inputs::current()) inputs->checksums[path] = checksum(content);
  return content;
}

std::string read_text(const std::filesystem::path& path) {
  const std::string content = read_file(path);
  std::string text;
  for (Lines lines(content, path); lines.next();) text.append(lines.text()).push_back('\n');
  return text;
}

std::optional<Uint64> checksum_when_read(const std::filesystem::path& path) {
  const Inputs* inputs = Inputs::current();
  return inputs != nullptr && inputs->checksums.contains(path) ? std::optional(inputs->checksums.at(path))
                                                               : std::nullopt;
}

bool was_read(const std::filesystem::path& path) {
  const Inputs* inputs = Inputs::current();
  std::error_code absent;
  return inputs != nullptr &&
         std::ranges::any_of(inputs->checksums, [&](auto& read) { return equivalent(read.first, path, absent); });
}

Lines::Lines(std::string_view text, const std::string& source) : rest_(text) {
  if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  if (rest_.starts_with("PK\3\4")) throw InputError("{}: is an archive, such as .xlsx; save one table as CSV", source);
  if (rest_.find('\0') != std::string_view::npos) throw InputError("{}: is not UTF-8 text; save it as that", source);
}

bool Lines::next() {
  if (rest_.empty()) return false;
  if (number_ == INT32_MAX) throw InputError("a file may hold at most {} lines", INT32_MAX);
  const std::size_t feed = std::min(rest_.find('\n', before_feed_), rest_.size());
  line_ = rest_.substr(0, std::min(rest_.substr(0, feed).find('\r'), feed));
  const std::size_t taken = line_.size() + 1 == feed ? feed + 1 : line_.size() + 1;
  rest_.remove_prefix(std::min(taken, rest_.size()));
  before_feed_ = feed - std::min(taken, feed);
  ++number_;
  return true;
}

std::string_view take_last_line(std::string_view& text) {
  const auto is_break = [](char c) { return c == '\n' || c == '\r'; };
  const std::string_view line(std::find_if(text.rbegin(), text.rend(), is_break).base(), text.end());
  text.remove_suffix(std::min(line.size() + 1, text.size()));
  return line;
}

}  // namespace qflip
