// The folder that receives a run. It never replaces a file that qflip did not write.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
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

Json new_record(const Json& description, bool complete);
std::string record_text(const Json& record);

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
  [[nodiscard]] bool holds(const std::string& name) const {
    return lists(name) && std::filesystem::exists(path_ / name);
  }

  // True of a file that is there, and that qflip did not write.
  [[nodiscard]] bool is_foreign(const std::string& name) const;

  // Throws an InputError unless each of the files may be written. `description` is the record until finish().
  void plan(std::set<std::string> files, Json description);

  // Call this after plan(). Keeps the earlier run's files that have been read, or throws an InputError if it cannot.
  void keep_inputs();

  // Files wait out of sight until finish(), so that a failure before then costs an earlier run nothing.
  void write(const std::string& name, const Content& content);
  void adopt(const std::string& name);  // one that has been left in staging(), if it has

  // Writes a file at once, whole or not at all. It leaves an earlier run as it is, if that is complete or spared.
  void add(const std::string& name, const Content& content);
  void spare_earlier_run() { spares_earlier_run_ = true; }
  void keep(const std::string& name) { kept_.insert(name); }
  void rename_at_finish(const std::string& name, const std::string& final_name) { renamed_[name] = final_name; }

  // add() in two steps, for a file that need not be planned, and must not be foreign. Another program may work in the
  // staging folder, which starts empty and is removed at the end.
  [[nodiscard]] std::filesystem::path staging() const;
  void stage(const std::string& name, const Content& content) const;
  void add_staged(const std::string& name);

  // Removes an earlier run's files, but for those added or kept, and puts the written ones in their place.
  void finish(const Json& description, bool complete);

 private:
  void lock();
  void unlock() const;
  void require_planned(const std::string& name) const;
  void unstage(const std::string& name) const;
  void claim(const std::string& name);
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
  std::map<std::string, std::string> renamed_;
  Clock::time_point careful_from_;
  int lock_ = -1;
  bool changed_ = false;
  bool spares_earlier_run_ = false;
};

}  // namespace qflip
