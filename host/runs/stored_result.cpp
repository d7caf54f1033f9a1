#include "host/runs/stored_result.hpp"

#include <minizip/zip.h>

#include "host/input/file.hpp"
#include "host/input/inputs.hpp"
#include "host/input/matrix.hpp"
#include "host/runs/checkpoint.hpp"
#include "host/runs/table.hpp"

namespace qflip {
namespace {

// Version 1 of NumPy's format, whose data begin at a multiple of 64 bytes.
std::string npy_preamble(const char* type, const std::string& shape) {
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", type, shape);
  header.resize(117, ' ');
  return std::string("\x93NUMPY\1\0\x76\0", 10) + header + '\n';
}

template <class T>
std::string_view bytes_in(const T* items, std::size_t count) {
  return {reinterpret_cast<const char*>(items), count * sizeof(T)};
}

void write_npz(const std::filesystem::path& path, const Array& array) {
  zipFile zip = zipOpen64(path.c_str(), APPEND_STATUS_CREATE);
  bool written = zip != nullptr;
  const auto add = [&](const char* name, const char* type, const std::string& shape, std::string_view data) {
    const zip_fileinfo undated{};
    const std::string preamble = npy_preamble(type, shape);
    written = written &&
              zipOpenNewFileInZip64(zip, name, &undated, nullptr, 0, nullptr, 0, nullptr, 0, 0, 1) == ZIP_OK &&
              zipWriteInFileInZip(zip, preamble.data(), preamble.size()) == ZIP_OK;
    for (std::size_t at = 0; written && at < data.size(); at += INT32_MAX)
      written = zipWriteInFileInZip(zip, &data[at], std::min<std::size_t>(data.size() - at, INT32_MAX)) == ZIP_OK;
  };
  const std::size_t entries = array.column_of.size();
  const std::array shape = {array.rows, array.columns};
  add("format.npy", "|S3", "", "csr");
  add("shape.npy", "<i8", "2,", bytes_in(shape.data(), 2));
  add("indptr.npy", "<i8", fmt::format("{},", array.rows + 1), bytes_in(array.first_entry.data(), array.rows + 1));
  add("indices.npy", "<i4", fmt::format("{},", entries), bytes_in(array.column_of.data(), entries));
  add("data.npy", "<f8", fmt::format("{},", entries), bytes_in(array.values.get(), entries));
  if (zipClose(zip, nullptr) != ZIP_OK || !written)
    throw std::system_error(errno, std::generic_category(), "cannot write " + path.filename().string());
}

}  // namespace

Array read_stored_array(const std::filesystem::path& path) {
  const Inputs not_of_any_run;
  Matrix matrix = read_expected_matrix(path, {.gaps = Gaps::allowed, .takes_sparse = true});
  const auto values = std::make_shared<const std::vector<double>>(std::move(matrix.values));
  return {.rows = matrix.rows,
          .columns = matrix.columns,
          .values = {values, values->data()},
          .row_stride = matrix.columns,
          .first_entry = std::move(matrix.first_entry),
          .column_of = std::move(matrix.column_of)};
}

std::string array_file(const std::string& name, const Array& array) {
  return name + (array.first_entry.empty() ? ".npy" : ".npz");
}

void write_table(RunFolder& folder, const std::string& name, const DataFrame& table) {
  folder.write(name + ".csv", [&](std::ostream& out) { write_csv(out, table); });
}

void write_array(RunFolder& folder, const std::string& name, const Array& array) {
  const std::string file = array_file(name, array);
  if (!array.first_entry.empty()) {
    write_npz(folder.staging() / file, array);
    return folder.adopt(file);
  }
  folder.write(file, [&](std::ostream& out) {
    out << npy_preamble("<f8", fmt::format("{}, {}", array.rows, array.columns));
    std::vector<double> row(array.columns);
    for (Int64 i = 0; i < array.rows; ++i) {
      for (Int64 j = 0; j < array.columns; ++j)
        row[j] = array.values.get()[i * array.row_stride + j * array.column_stride];
      out << bytes_in(row.data(), row.size());
    }
  });
}

Result read_result(const std::filesystem::path& folder) {
  Json record = read_record(folder);
  if (record.is_null()) throw InputError("{} holds no run, since it has no {}", folder.string(), record_name);
  if (record["complete"] != true)
    throw InputError("the run in {} is unfinished; finish it with `resume`", folder.string());
  Result result{.command = record.value("command", ""), .summary = record.value("summary", "")};
  for (const std::string file : record["files"]) {
    const std::filesystem::path path = folder / file;
    if (!std::filesystem::is_regular_file(path)) continue;
    if (path.extension() == ".csv") result.tables[path.stem()] = read_data_frame(path);
    if (path.extension() == ".npy" || path.extension() == ".npz") result.arrays[path.stem()] = read_stored_array(path);
    if (file == checkpoint_name) result.checkpoint = read_file(path);
  }
  result.record = record_text(record);
  return result;
}

}  // namespace qflip
