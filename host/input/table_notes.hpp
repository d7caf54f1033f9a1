// How each table was read, for a command's summary.
#pragma once

#include "host/input/matrix.hpp"

namespace qflip {

// It replaces an earlier note on the same file and meaning.
void note_table(const Matrix& matrix, const Expected& expected);

// A sentence for each table since the last call. Throws an InputError if two of them label as many rows differently.
std::vector<std::string> take_table_notes();

}  // namespace qflip
