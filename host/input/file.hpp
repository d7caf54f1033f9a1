#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace qflip {

inline constexpr std::size_t most_file_bytes = std::size_t{4} << 30;

// True of a file, and of an array that stands in for one.
bool input_exists(const std::filesystem::path& name);

// Throws an InputError if the file cannot be read, or is larger than most_file_bytes.
std::string read_file(const std::filesystem::path& path);

// Without a byte-order mark, and with a line feed after each line.
std::string read_text(const std::filesystem::path& path);

// Of what read_file last got from there, if anything. A pipe could not be read again to find it.
std::optional<std::uint64_t> checksum_when_read(const std::filesystem::path& path);

// True if read_file has read it, under any name.
bool was_read(const std::filesystem::path& path);

// The lines of a UTF-8 text, whichever way they end.
class Lines {
 public:
  Lines(std::string_view text, const std::string& source);

  bool next();
  [[nodiscard]] std::string_view text() const { return line_; }
  [[nodiscard]] int number() const { return number_; }

 private:
  std::string_view rest_;
  std::string_view line_;
  std::size_t before_feed_ = 0;  // how much of the rest is known to hold no line feed
  int number_ = 0;
};

// Removes the last line from `text`. Between a carriage return and its line feed there is an empty one.
std::string_view take_last_line(std::string_view& text);

}  // namespace qflip
