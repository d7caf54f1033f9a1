// The folder that receives a run. It never replaces a file that qflip did not write.
#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <ostream>
#include <set>
#include <string>

#include "host/runs/progress.hpp"

namespace qflip {

inline constexpr int run_format_version = 1;
inline constexpr const char* record_name = "run.json";

using Json = nlohmann::ordered_json;
using Content = std::function<void(std::ostream&)>;

// A folder's run.json, or null if it has none. Throws an InputError if it is not qflip's, or is of a later format.
Json read_record(const std::filesystem::path& folder);

class RunFolder {
 public:
  // Makes and locks the folder. Throws an InputError if it cannot.
  explicit RunFolder(std::filesystem::path path);
  ~RunFolder();
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;

  // Makes runs/COMMAND-DATE-TIME, with a suffix if that is taken.
  static std::filesystem::path make_default(const std::string& command);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // What run.json says now, if there is one.
  [[nodiscard]] const Json& record() const { return record_; }
  [[nodiscard]] bool holds_complete_run() const { return !record_.is_null() && record_.value("complete", false); }
  [[nodiscard]] bool lists(const std::string& name) const { return listed_.contains(name); }

  // Throws an InputError unless each of the files may be written. `description` is the record until finish().
  void plan(std::set<std::string> files, Json description);

  // Files wait out of sight until publish(), so that a failure to write one costs an earlier run nothing.
  void write(const std::string& name, const Content& content);

  // Removes an earlier run's files, but for those added or kept, and puts the written ones in their place.
  void publish();

  // Writes a file at once, whole or not at all, and leaves a complete earlier run as it is.
  void add(const std::string& name, const Content& content);
  void keep(const std::string& name) { kept_.insert(name); }

  // add() in two steps. Another program may work in the staging folder, which starts empty and is removed at the end.
  [[nodiscard]] std::filesystem::path staging() const;
  void stage(const std::string& name, const Content& content) const;
  void add_staged(const std::string& name);

  // Lists a file that is about to be written, here or by another program.
  void claim(const std::string& name);

  void finish(const Json& description, bool complete);

 private:
  void lock();
  void unlock() const;
  void unstage(const std::string& name) const;
  void supersede();
  void write_record();
  bool unlist_absent_files();

  std::filesystem::path path_;
  Json record_;
  Json description_;
  std::set<std::string> listed_;
  std::set<std::string> planned_;
  std::set<std::string> kept_;
  std::set<std::string> staged_;
  Clock::time_point careful_from_;
  int lock_ = -1;
  bool changed_ = false;
  bool published_ = false;
};

}  // namespace qflip
