#include "host/runs/run_folder.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <fstream>

#include "host/errors.hpp"
#include "host/input/file.hpp"

namespace qflip {
namespace {

namespace fs = std::filesystem;

constexpr const char* staging_name = ".qflip-staged";
constexpr const char* lock_name = ".qflip-lock";

bool present(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

[[noreturn]] void refuse_unwritable(const fs::path& folder, const std::error_code& error) {
  throw InputError("`out`: cannot write to {} ({}); name a folder that you can write to", folder.string(),
                   error.message());
}

// Or a power cut could leave the new name on a file whose bytes never reached the disk.
bool flush_to_disk(const fs::path& path) {
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  const bool flushed = fdatasync(file) == 0;
  close(file);
  return flushed;
}

}  // namespace

Json new_record(const Json& description, bool complete) {
  Json record = {{"program", "qflip"}, {"format_version", run_format_version}, {"complete", complete}};
  record.update(description);
  return record;
}

std::string record_text(const Json& record) {
  return record.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json read_record(const fs::path& folder) {
  const fs::path path = folder / record_name;
  if (!present(path)) return nullptr;
  // Copying a value recurses, so a deep one is dropped. A record has three levels.
  const auto is_shallow = [](int depth, Json::parse_event_t, const Json&) { return depth < 16; };
  Json record = Json::parse(read_file(path), is_shallow, /*allow_exceptions=*/false);
  const auto is_name = [](const Json& name) {
    return name.is_string() && name.get<std::string>().size() <= NAME_MAX &&
           name.get<std::string>().find('/') == std::string::npos;
  };
  if (!record.contains("program") || record["program"] != "qflip" || !record["files"].is_array() ||
      !std::ranges::all_of(record["files"], is_name) || !record["format_version"].is_number_integer() ||
      !record["complete"].is_boolean()) {
    throw InputError("{} is not the record of a qflip run; name another folder", path.string());
  }
  if (record["format_version"] > run_format_version) {
    throw InputError("{} has format version {}, which needs a newer qflip", path.string(),
                     record["format_version"].dump());
  }
  return record;
}

fs::path RunFolder::make_default(const std::string& command) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  const std::string stem = fmt::format("runs/{}-{:%Y%m%d-%H%M%S}", command, *localtime_r(&now, &local));
  for (int attempt = 1;; ++attempt) {
    fs::path path = attempt == 1 ? stem : fmt::format("{}-{}", stem, attempt);
    std::error_code error;
    if (fs::create_directories(path, error)) return path;
    if (error) refuse_unwritable(path, error);
  }
}

RunFolder::RunFolder(fs::path path) : path_(std::move(path)) {
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) refuse_unwritable(path_, error);
  lock();
  try {
    record_ = read_record(path_);
    if (!record_.is_null()) record_["files"].get_to(listed_);
    fs::remove_all(staging());
    fs::create_directory(staging());
  } catch (...) {
    unlock();
    throw;
  }
  // A short run in a new folder has little to lose, and would feel the wait for the disk.
  careful_from_ = Clock::now() + std::chrono::seconds(record_.is_null() ? 1 : 0);
}

RunFolder::~RunFolder() {
  try {
    if (changed_ && unlist_absent_files()) write_record();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the failure that led here is the one to report
  }
  std::error_code ignored;
  fs::remove_all(staging(), ignored);
  unlock();
}

// On a file, since NFS shares no lock on a folder between machines. Its last holder may have just removed it. Where the
// file system has no locks, as Lustre may not, whoever made the file holds the folder, and writes in it to say so.
void RunFolder::lock() {
  const fs::path path = path_ / lock_name;
  constexpr int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW;
  for (;; close(lock_)) {
    lock_ = open(path.c_str(), flags | O_CREAT | O_EXCL, 0666);
    const bool made = lock_ >= 0;
    if (!made && errno == EEXIST) lock_ = open(path.c_str(), flags | O_CREAT, 0666);
    if (lock_ < 0) refuse_unwritable(path_, {errno, std::generic_category()});
    const int refusal = flock(lock_, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    struct stat file{};
    fstat(lock_, &file);
    if (file.st_nlink == 0) continue;
    if (refusal == 0 && file.st_size == 0) return;
    if (refusal != EWOULDBLOCK && made && ::write(lock_, "held\n", 5) > 0) return;
    close(lock_);
    throw InputError(
        "another qflip is writing to {}; wait for it, or name another folder{}", path_.string(),
        refusal == EWOULDBLOCK
            ? ""
            : fmt::format(". This file system has no locks, so if it was killed, remove {}", path.string()));
  }
}

void RunFolder::unlock() const {
  unlink((path_ / lock_name).c_str());
  close(lock_);
}

bool RunFolder::is_foreign(const std::string& name) const { return present(path_ / name) && !lists(name); }

void RunFolder::plan(std::set<std::string> files, Json description) {
  planned_ = std::move(files);
  description_ = std::move(description);
  for (const std::string& name : planned_) {
    if (is_foreign(name)) {
      throw InputError(
          "{} was not written by qflip, as far as run.json says, and would be replaced; move it, or name another "
          "folder",
          (path_ / name).string());
    }
  }
}

void RunFolder::keep_inputs() {
  for (const std::string& name : listed_) {
    if (!was_read(path_ / name)) continue;
    if (planned_.contains(name)) {
      throw InputError("{} is an input of this run, which would replace it; copy it, or name another folder",
                       (path_ / name).string());
    }
    keep(name);
  }
}

fs::path RunFolder::staging() const { return path_ / staging_name; }

void RunFolder::require_planned(const std::string& name) const {
  if (!planned_.contains(name)) throw std::logic_error(name + " is not among the planned files");
}

void RunFolder::stage(const std::string& name, const Content& content) const {
  const fs::path staged = staging() / name;
  std::ofstream out(staged, std::ios::binary);
  content(out);
  out.close();
  if (!out || (Clock::now() >= careful_from_ && !flush_to_disk(staged)))
    throw std::system_error(errno, std::generic_category(), "cannot write " + (path_ / name).string());
}

void RunFolder::unstage(const std::string& name) const { fs::rename(staging() / name, path_ / name); }

void RunFolder::write_record() {
  record_["files"] = listed_;
  stage(record_name, [&](std::ostream& out) { out << record_text(record_); });
  unstage(record_name);
  changed_ = true;
}

bool RunFolder::unlist_absent_files() {
  return std::erase_if(listed_, [&](const std::string& name) { return !present(path_ / name); }) > 0;
}

// The new files are listed before the old go, so that the next run can clear up after one that dies in between.
void RunFolder::supersede() {
  const std::set<std::string> earlier = listed_;
  listed_.insert(staged_.begin(), staged_.end());
  for (const auto& [name, final_name] : renamed_) listed_.insert(final_name);
  const Json before = std::exchange(record_, new_record(description_, false));
  try {
    write_record();
  } catch (...) {
    record_ = before;
    listed_ = earlier;
    throw;
  }
  for (const std::string& old : earlier) {
    if (!kept_.contains(old) && !fs::is_directory(fs::symlink_status(path_ / old))) fs::remove(path_ / old);
  }
}

void RunFolder::claim(const std::string& name) {
  if (!changed_ && !holds_complete_run() && !spares_earlier_run_) supersede();
  if (listed_.insert(name).second) write_record();
}

void RunFolder::add(const std::string& name, const Content& content) {
  require_planned(name);
  stage(name, content);
  add_staged(name);
}

void RunFolder::add_staged(const std::string& name) {
  claim(name);
  keep(name);
  unstage(name);
}

void RunFolder::write(const std::string& name, const Content& content) {
  require_planned(name);
  stage(name, content);
  staged_.insert(name);
}

void RunFolder::adopt(const std::string& name) {
  if (!present(staging() / name)) return;
  if (Clock::now() >= careful_from_) flush_to_disk(staging() / name);
  staged_.insert(name);
}

void RunFolder::finish(const Json& description, bool complete) {
  supersede();
  for (const std::string& name : staged_) unstage(name);
  for (const auto& [name, final_name] : renamed_) fs::rename(path_ / name, path_ / final_name);
  unlist_absent_files();
  record_ = new_record(description, complete);
  write_record();
}

}  // namespace qflip
