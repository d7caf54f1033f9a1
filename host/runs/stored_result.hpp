// The tables and arrays of a result, as the files of a folder.
#pragma once

#include "api/experiments.hpp"
#include "host/runs/run_folder.hpp"

namespace qflip {

// NAME.npy, or NAME.npz as scipy.sparse.save_npz writes it.
std::string array_file(const std::string& name, const Array& array);

void write_table(RunFolder& folder, const std::string& name, const DataFrame& table);
void write_array(RunFolder& folder, const std::string& name, const Array& array);

Array read_stored_array(const std::filesystem::path& path);

// Throws an InputError unless the folder holds a finished run.
Result read_result(const std::filesystem::path& folder);

}  // namespace qflip
