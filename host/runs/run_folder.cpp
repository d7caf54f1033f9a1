#include "host/runs/run_folder.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>

#include "host/errors.hpp"
#include "host/input/file.hpp"

namespace qflip {
namespace {

namespace fs = std::filesystem;

constexpr const char* scratch_name = ".qflip-writing";

bool present(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

[[noreturn]] void refuse_unwritable(const fs::path& folder, const std::error_code& error) {
  throw InputError("--out: cannot write to {} ({}); name a folder that you can write to", folder.string(),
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

Json read_record(const fs::path& folder) {
  const fs::path path = folder / record_name;
  if (!present(path)) return nullptr;
  Json record = Json::parse(read_file(path), nullptr, /*allow_exceptions=*/false);
  const auto is_name = [](const Json& name) {
    return name.is_string() && name.get<std::string>().find('/') == std::string::npos;
  };
  if (!record.contains("program") || record["program"] != "qflip" || !record["files"].is_array() ||
      !std::ranges::all_of(record["files"], is_name)) {
    throw InputError("{} is not the record of a qflip run; name another folder", path.string());
  }
  if (record["format_version"] > run_format_version) {
    throw InputError("{} has format version {}, which needs a newer qflip", path.string(),
                     record["format_version"].dump());
  }
  return record;
}

fs::path RunFolder::make_default(const std::string& command) {
  const std::string stem = fmt::format("runs/{}-{:%Y%m%d-%H%M%S}", command, fmt::localtime(std::time(nullptr)));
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
  lock_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  try {
    if (lock_ < 0) refuse_unwritable(path_, {errno, std::generic_category()});
    if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw InputError("another qflip is writing to {}; wait for it, or name another folder", path_.string());
    }
    record_ = read_record(path_);
    if (!record_.is_null()) record_["files"].get_to(listed_);
  } catch (...) {
    close(lock_);
    throw;
  }
}

RunFolder::~RunFolder() { close(lock_); }

void RunFolder::plan(std::set<std::string> files, Json description) {
  planned_ = std::move(files);
  description_ = std::move(description);
  for (const std::string& name : planned_) {
    if (present(path_ / name) && !lists(name)) {
      throw InputError("{} was not written by qflip, and would be replaced; move it, or name another folder",
                       (path_ / name).string());
    }
  }
  if (!std::ofstream(path_ / scratch_name)) refuse_unwritable(path_, {errno, std::generic_category()});
  fs::remove(path_ / scratch_name);
}

void RunFolder::replace(const std::string& name, const Content& content) const {
  const fs::path scratch = path_ / scratch_name;
  std::ofstream out(scratch, std::ios::binary);
  content(out);
  out.close();
  // Only a checkpoint that replaces another has a night's work at stake, and a short run would feel the wait.
  const bool at_stake = kept_.contains(name) && present(path_ / name);
  if (!out || (at_stake && !flush_to_disk(scratch))) {
    const int error = errno;
    fs::remove(scratch);
    throw std::system_error(error, std::generic_category(), "cannot write " + (path_ / name).string());
  }
  fs::rename(scratch, path_ / name);
}

void RunFolder::describe(const Json& description, bool complete) {
  record_ = {{"program", "qflip"}, {"format_version", run_format_version}, {"complete", complete}};
  record_.update(description);
  described_ = true;
}

void RunFolder::write_record() {
  record_["files"] = listed_;
  replace(record_name,
          [&](std::ostream& out) { out << record_.dump(2, ' ', false, Json::error_handler_t::replace) << '\n'; });
}

void RunFolder::claim(const std::string& name) {
  if (!planned_.contains(name)) throw std::logic_error(name + " is not among the planned files");
  const bool outdated = !described_ && !holds_complete_run() && !description_.is_null();
  if (outdated) describe(description_, false);
  if (listed_.insert(name).second || outdated) write_record();
}

void RunFolder::add(const std::string& name, const Content& content) {
  claim(name);
  keep(name);
  replace(name, content);
}

void RunFolder::write(const std::string& name, const Content& content) {
  if (!std::exchange(started_, true)) {
    // Claim the files first, so that the next run can clear up after one that dies while writing.
    const std::set<std::string> earlier = listed_;
    listed_.insert(planned_.begin(), planned_.end());
    describe(description_, false);
    write_record();
    for (const std::string& old : earlier) {
      if (!kept_.contains(old) && fs::is_regular_file(path_ / old)) fs::remove(path_ / old);
    }
  }
  claim(name);
  replace(name, content);
}

void RunFolder::finish(const Json& description, bool complete) {
  std::erase_if(listed_, [&](const std::string& name) { return !present(path_ / name); });
  describe(description, complete);
  write_record();
}

}  // namespace qflip
