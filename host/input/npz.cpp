// A zip of .npy files: a matrix from scipy.sparse.save_npz, or one array from numpy.savez.
#include <minizip/unzip.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <numeric>
#include <utility>

#include "host/errors.hpp"
#include "host/input/file.hpp"
#include "host/input/matrix.hpp"
#include "host/input/text.hpp"

namespace qflip {
namespace {

using Members = std::map<std::string, std::string>;

Members unzip_arrays(const std::filesystem::path& path) {
  const std::unique_ptr<void, int (*)(unzFile)> zip(is_regular_file(path) ? unzOpen64(path.c_str()) : nullptr,
                                                    unzClose);
  Members members;
  std::size_t total = 0;
  int status = zip ? unzGoToFirstFile(zip.get()) : UNZ_BADZIPFILE;
  for (std::array<char, 1 << 16> block{}; status == UNZ_OK; status = unzGoToNextFile(zip.get())) {
    std::array<char, 256> name{};
    unzGetCurrentFileInfo64(zip.get(), nullptr, name.data(), name.size() - 1, nullptr, 0, nullptr, 0);
    if (!std::string_view(name.data()).ends_with(".npy"))
      throw InputError("{}: is an archive, such as .xlsx; save one table as CSV or .npy", path.string());
    int size = unzOpenCurrentFile(zip.get());
    while (size >= 0 && (size = unzReadCurrentFile(zip.get(), block.data(), block.size())) > 0) {
      total += size;
      if (total > most_file_bytes) throw InputError("{}: unpacks to over {} GiB", path.string(), most_file_bytes >> 30);
      members[name.data()].append(block.data(), size);
    }
    if (size < 0 || unzCloseCurrentFile(zip.get()) != UNZ_OK) break;
  }
  if (status != UNZ_END_OF_LIST_OF_FILE) throw InputError("{}: is a damaged archive, or a pipe", path.string());
  return members;
}

struct SparseEntry {
  int row;
  int column;
  double value;
};

// Gives `matrix` its shape.
std::vector<SparseEntry> sparse_entries(Members& members, Matrix& matrix) {
  const auto part = [&](const std::string& name) {
    return parse_npy(members[name + ".npy"], matrix.source + ", " + name, {.gaps = Gaps::allowed});
  };
  const auto require = [&](bool holds) {
    if (!holds) throw InputError("{}: expected a sparse matrix of two axes; save it after .tocsr()", matrix.source);
  };
  const std::string_view format = members["format.npy"];
  require(format.ends_with("csr") || format.ends_with("csc") || format.ends_with("coo") || format.ends_with("dia"));
  const std::vector<double> shape = part("shape").values;
  require(shape.size() == 2 &&
          std::ranges::all_of(shape, [](double size) { return Range::counts(1, 2e8).contains(size); }));
  matrix.rows = static_cast<Int64>(shape[0]);
  matrix.columns = static_cast<Int64>(shape[1]);
  const Matrix data = part("data");
  const bool diagonals = format.ends_with("dia");
  const Matrix major = part(diagonals ? "offsets" : (format.ends_with("coo") ? "row" : "indptr"));
  const Matrix minor = diagonals ? Matrix{} : part(format.ends_with("coo") ? "col" : "indices");
  const bool compressed = members.contains("indptr.npy");
  require((diagonals || minor.values.size() == data.values.size()) && (diagonals || data.columns == 1) &&
          (compressed || major.rows == data.rows));

  std::vector<SparseEntry> entries;
  for (Int64 k = 0, line = 0; k < std::ssize(data.values); ++k) {
    while (compressed && line + 1 < major.rows && major.values[line + 1] <= static_cast<double>(k)) ++line;
    double column = diagonals ? static_cast<double>(k % data.columns) : minor.values[k];
    double row = diagonals ? column - major.values[k / data.columns]
                           : (compressed ? static_cast<double>(line) : major.values[k]);
    if (format.ends_with("csc")) std::swap(row, column);
    const bool inside = row >= 0 && row < shape[0] && column >= 0 && column < shape[1];
    require(inside || diagonals);
    if (inside) entries.push_back({static_cast<int>(row), static_cast<int>(column), data.values[k]});
  }
  return entries;
}

}  // namespace

Matrix read_npz(const std::filesystem::path& path, const Expected& expected) {
  Members members = unzip_arrays(path);
  if (members.size() == 1) return parse_npy(members.begin()->second, path, expected);
  if (!members.contains("format.npy"))
    throw InputError("{}: holds {} arrays; save the one that is meant on its own", path.string(), members.size());
  Matrix matrix{.source = path};
  std::vector<SparseEntry> entries = sparse_entries(members, matrix);
  const auto place = [&](const SparseEntry& entry) { return entry.row * matrix.columns + entry.column; };
  // As in SciPy, entries in one place add up.
  if (expected.takes_sparse) {
    std::ranges::stable_sort(entries, {}, place);
    matrix.first_entry.resize(matrix.rows + 1);
    for (Int64 last = -1; const SparseEntry& entry : entries) {
      if (std::exchange(last, place(entry)) != place(entry)) {
        matrix.values.push_back(0);
        matrix.column_of.push_back(entry.column);
        ++matrix.first_entry[entry.row + 1];
      }
      matrix.values.back() += entry.value;
    }
    std::partial_sum(matrix.first_entry.begin(), matrix.first_entry.end(), matrix.first_entry.begin());
  } else {
    expected.require_room(matrix.source, matrix.rows, matrix.columns);
    matrix.values.resize(matrix.rows * matrix.columns);
    for (const SparseEntry& entry : entries) matrix.values[place(entry)] += entry.value;
  }
  for (Int64 row = 0; expected.gaps == Gaps::refused && row < matrix.rows; ++row)
    matrix.for_each_finite(row, [](Int64, double) {});
  return matrix;
}

}  // namespace qflip
