// What one run has been given to read, and what it has read.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <utility>

#include "api/data.hpp"

namespace qflip {

struct TableNote {
  std::string text;
  std::vector<double> labels;  // none if they only count the rows
};

// While one exists, the readers on its thread use it.
class Inputs {
 public:
  // An array stands in for a file of a name such as <features>.
  std::map<std::string, Array> arrays;
  // Of each file or array that was read. A pipe could not be read again to find it.
  std::map<std::filesystem::path, std::uint64_t> checksums;
  // By source and meaning.
  std::map<std::pair<std::string, std::string>, TableNote> notes;

  Inputs() : outer_(std::exchange(innermost, this)) {}
  ~Inputs() { innermost = outer_; }
  Inputs(const Inputs&) = delete;
  Inputs& operator=(const Inputs&) = delete;

  // Null outside a run.
  static Inputs* current() { return innermost; }

 private:
  static inline thread_local Inputs* innermost = nullptr;
  Inputs* outer_;
};

}  // namespace qflip
