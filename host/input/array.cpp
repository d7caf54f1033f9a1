// A caller's array, read as a file would be. Nothing about it is ambiguous, so nothing is guessed.
#include <algorithm>
#include <bit>

#include "host/checksum.hpp"
#include "host/errors.hpp"
#include "host/input/index_columns.hpp"
#include "host/input/inputs.hpp"
#include "host/input/matrix.hpp"
#include "host/input/text.hpp"

namespace qflip {
namespace {

void require_valid_array(const Array& array, const std::string& source) {
  if (array.rows < 1 || array.columns < 1 || std::max(array.rows, array.columns) > most_file_values) {
    throw InputError("{}: expected from 1 to {:g} rows and columns, but found {} rows of {}", source,
                     static_cast<double>(most_file_values), array.rows, array.columns);
  }
  if (!array.header.empty() && std::ssize(array.header) != array.columns)
    throw InputError("{}: has {} columns, but {} names for them", source, array.columns, array.header.size());
  const auto& first = array.first_entry;
  if (!array.values && (first.empty() || first.back() > 0)) throw InputError("{}: has no values", source);
  if (first.empty()) return;
  bool valid = std::ssize(first) == array.rows + 1 && first.front() == 0 &&
               first.back() == std::ssize(array.column_of) && std::ranges::is_sorted(first);
  for (Int64 row = 0; valid && row < array.rows; ++row) {
    for (Int64 k = first[row], last = -1; k < first[row + 1]; last = array.column_of[k++])
      valid = valid && array.column_of[k] > last && array.column_of[k] < array.columns;
  }
  if (!valid)
    throw InputError("{}: expected a CSR matrix whose rows each list their columns in ascending order", source);
}

// The same in either order of storage. Each block starts with the checksum of those before it.
Uint64 checksum_of_matrix(const Matrix& matrix) {
  constexpr std::size_t block_words = 4096;
  std::vector<Uint64> block = {static_cast<Uint64>(matrix.rows), static_cast<Uint64>(matrix.columns),
                               checksum(fmt::to_string(fmt::join(matrix.header, ",")))};
  const auto sum = [&] {
    return checksum({reinterpret_cast<const char*>(block.data()), sizeof(Uint64) * block.size()});
  };
  for (Int64 row = 0; row < matrix.rows; ++row) {
    matrix.for_each_stored(row, [&](Int64 column, double value) {
      if (!matrix.first_entry.empty()) block.push_back(row * matrix.columns + column);
      block.push_back(std::bit_cast<Uint64>(value));
      if (block.size() >= block_words) block = {sum()};
    });
  }
  return sum();
}

Matrix dense_copy(const Matrix& view) {
  Matrix copy{.source = view.source, .rows = view.rows, .columns = view.columns, .header = view.header};
  copy.values.resize(view.rows * view.columns);
  for (Int64 row = 0; row < view.rows; ++row)
    view.for_each_stored(row, [&](Int64 column, double value) { copy.values[row * view.columns + column] = value; });
  return copy;
}

}  // namespace

Array Array::dense(std::vector<double> numbers, std::int64_t columns) {
  if (columns < 1 || std::ssize(numbers) % columns != 0)
    throw InputError("{} numbers do not fill whole rows of {}", numbers.size(), columns);
  const auto owner = std::make_shared<const std::vector<double>>(std::move(numbers));
  return {.rows = std::ssize(*owner) / columns,
          .columns = columns,
          .values = std::shared_ptr<const double>(owner, owner->data()),
          .row_stride = columns};
}

bool is_array(const std::filesystem::path& name) {
  return Inputs::current() != nullptr && Inputs::current()->arrays.contains(name);
}

Matrix read_array(const std::string& name, const Expected& expected) {
  Inputs& inputs = *Inputs::current();
  const Array& array = inputs.arrays.at(name);
  require_valid_array(array, name);
  const bool stays_sparse = !array.first_entry.empty() && expected.takes_sparse;
  if (!stays_sparse) expected.require_room(name, array.rows, array.columns);
  Matrix view{.source = name,
              .rows = array.rows,
              .columns = array.columns,
              .first_entry = array.first_entry,
              .column_of = array.column_of,
              .borrowed = array.values,
              .row_stride = array.row_stride,
              .column_stride = array.column_stride};
  for (const std::string& heading : array.header) view.header.push_back(lowercase(heading));
  // pandas leaves such a column after reset_index() or read_csv(). It would pass for an action or a feature.
  for (const std::string& heading : array.header) {
    if (!heading.empty() && names_an_index(heading) && !names_state_and_action(view.header))
      throw InputError("{}: the column {} is named like an index; drop it, or rename it if it is data", name,
                       quote(heading));
  }
  if (!inputs.checksums.contains(name)) inputs.checksums[name] = checksum_of_matrix(view);
  for (Int64 row = 0; expected.gaps == Gaps::refused && row < view.rows; ++row)
    view.for_each_finite(row, [](Int64, double) {});
  return expected.takes_view && (array.first_entry.empty() || stays_sparse) ? view : dense_copy(view);
}

}  // namespace qflip
