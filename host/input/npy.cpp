// NumPy's .npy format, versions 1 to 3: one or two axes of real numbers, in either order and byte order.
#include <algorithm>
#include <array>
#include <bit>
#include <fstream>
#include <map>
#include <regex>

#include "host/errors.hpp"
#include "host/input/matrix.hpp"
#include "host/input/text.hpp"

namespace qflip {
namespace {

constexpr std::size_t longest_npy_header = 4096;

template <class T>
double decode(const char* bytes, bool swapped) {
  std::array<char, sizeof(T)> raw{};
  std::copy_n(bytes, raw.size(), raw.begin());
  if (swapped) std::ranges::reverse(raw);
  return static_cast<double>(std::bit_cast<T>(raw));
}

// IEEE's binary16: a sign, 5 bits of exponent and 10 of fraction.
double decode_half(const char* bytes, bool swapped) {
  const auto bits = static_cast<int>(decode<std::uint16_t>(bytes, swapped));
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const double special = fraction == 0 ? INFINITY : NAN;
  const double size =
      exponent == 31 ? special : std::ldexp(fraction + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
  return bits >= 1 << 15 ? -size : size;
}

using Decoder = double (*)(const char*, bool);

Decoder find_decoder(const std::string& type) {
  static const std::map<std::string, Decoder> decoders = {
      {"f8", decode<double>},        {"f4", decode<float>},         {"i8", decode<std::int64_t>},
      {"i4", decode<std::int32_t>},  {"i2", decode<std::int16_t>},  {"i1", decode<std::int8_t>},
      {"u8", decode<std::uint64_t>}, {"u4", decode<std::uint32_t>}, {"u2", decode<std::uint16_t>},
      {"u1", decode<std::uint8_t>},  {"b1", decode<std::uint8_t>},  {"f2", decode_half}};
  const auto found = decoders.find(type);
  return found == decoders.end() ? nullptr : found->second;
}

// Removes the header from `bytes`.
std::string take_header(std::string_view& bytes, const std::string& source) {
  if (bytes.size() < 12 || !bytes.starts_with("\x93NUMPY")) throw InputError("{}: is not a .npy file", source);
  const bool first_version = bytes[6] == 1;
  const auto length =
      static_cast<std::size_t>((first_version ? decode<std::uint16_t> : decode<Uint32>)(&bytes[8], false));
  bytes.remove_prefix(first_version ? 10 : 12);
  if (length > std::min(bytes.size(), longest_npy_header))
    throw InputError("{}: its .npy header is cut short or damaged", source);
  std::string header(bytes.substr(0, length));
  bytes.remove_prefix(length);
  return header;
}

struct NpyLayout {
  Int64 rows;
  Int64 columns;
  Int64 width;  // bytes of a value
  Decoder decoder;
  bool swapped;
  bool by_column;
};

// Removes the header from `bytes`.
NpyLayout take_layout(std::string_view& bytes, const std::string& source) {
  static const std::regex type_pattern(R"('descr': *'([<>|])(\w(\d))')");
  static const std::regex shape_pattern(R"('shape': *\(([1-9]\d{0,9}), *([1-9]\d{0,7})?,? *\))");
  static const std::regex by_column_pattern("'fortran_order': *True");
  const std::string header = take_header(bytes, source);
  std::smatch type;
  std::smatch shape;
  if (!std::regex_search(header, type, type_pattern) || find_decoder(type[2]) == nullptr) {
    throw InputError("{}: expected float16, float32, float64, integers or booleans, but its header is {}", source,
                     quote(header));
  }
  if (!std::regex_search(header, shape, shape_pattern)) {
    throw InputError("{}: expected one or two axes, neither empty, but found {}", source,
                     quote(trim(header.substr(std::min(header.find("'shape'"), header.size())))));
  }
  return {.rows = std::stoll(shape[1]),
          .columns = shape[2].matched ? std::stoll(shape[2]) : 1,
          .width = std::stoi(type[3]),
          .decoder = find_decoder(type[2]),
          .swapped = type[1] == ">",
          .by_column = std::regex_search(header, by_column_pattern)};
}

}  // namespace

void check_npy_header(const std::filesystem::path& path, const Expected& expected) {
  if (std::error_code unreadable; !std::filesystem::is_regular_file(path, unreadable)) return;  // a pipe reads once
  std::array<char, 2 * longest_npy_header> opening{};
  std::ifstream stream(path, std::ios::binary);
  std::string_view bytes(opening.data(), stream.read(opening.data(), opening.size()).gcount());
  if (!bytes.starts_with("\x93NUMPY")) return;
  const NpyLayout layout = take_layout(bytes, path.string());
  expected.require_room(path.string(), layout.rows, layout.columns);
}

Matrix parse_npy(std::string_view bytes, const std::string& source, const Expected& expected) {
  const auto [rows, columns, width, decoder, swapped, by_column] = take_layout(bytes, source);
  if (std::ssize(bytes) != rows * columns * width) {
    throw InputError("{}: a {} x {} array takes {} bytes, but the file holds {}", source, rows, columns,
                     rows * columns * width, bytes.size());
  }
  expected.require_room(source, rows, columns);
  Matrix matrix{.source = source, .rows = rows, .columns = columns};
  matrix.values.reserve(rows * columns);
  for (Int64 row = 0; row < rows; ++row) {
    for (Int64 column = 0; column < columns; ++column) {
      const Int64 index = by_column ? column * rows + row : row * columns + column;
      matrix.values.push_back(decoder(&bytes[index * width], swapped));
      if (expected.gaps == Gaps::refused) (void)matrix.finite(row, column);
    }
  }
  return matrix;
}

}  // namespace qflip
