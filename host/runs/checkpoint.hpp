// The saved progress of a run. docs/long-runs.md gives the format.
#pragma once

#include <filesystem>
#include <functional>

#include "host/runs/archive.hpp"

namespace qflip {

inline constexpr const char* checkpoint_name = "checkpoint.bin";

// That of a run which is to replace the one in its folder, until it has.
inline constexpr const char* replacement_checkpoint_name = "partial-checkpoint.bin";

// By option: all that the results depend on.
using Identity = std::map<std::string, std::string>;

struct Checkpoint {
  Identity identity;
  std::map<std::string, std::string> settings;  // as they were typed
  std::vector<std::string> sources;             // each build and device that has worked on it
  std::map<std::string, StoredField> stages;
  std::function<void(const Bytes&)> store;  // replaces the file, whole or not at all
  bool cut_short = false;                   // an interruption left the latest stage unfinished

  // Throws an InputError if the file is damaged, or comes from a later version.
  static Checkpoint read(const std::filesystem::path& path);
  void credit(const std::string& source);
  void write();
};

}  // namespace qflip
