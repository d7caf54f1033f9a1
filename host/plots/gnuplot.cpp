#include "host/plots/gnuplot.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <future>
#include <memory>
#include <system_error>

namespace qflip {
namespace {

bool run_script(const std::filesystem::path& script) {
  std::array<std::string, 3> words = {"gnuplot", "--default-settings", "./" + script.filename().string()};
  const std::array<char*, 4> arguments = {words[0].data(), words[1].data(), words[2].data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, script.parent_path().c_str());
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  // Its warnings are about curves with no points and the like, so they are shown only with a failure.
  const std::unique_ptr<FILE, int (*)(FILE*)> messages(std::tmpfile(), std::fclose);
  if (messages) posix_spawn_file_actions_adddup2(&actions, fileno(messages.get()), STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, "gnuplot", &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error == ENOENT) return false;
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start gnuplot");
  if (int status = 0; TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child || status != 0) {
    std::array<char, 1000> text{};
    if (messages) (void)!pread(fileno(messages.get()), text.data(), text.size() - 1, 0);
    throw std::runtime_error(
        fmt::format("gnuplot failed on {}; the tables are written\n{}", script.filename().string(), text.data()));
  }
  return true;
}

}  // namespace

bool run_gnuplot(const std::filesystem::path& folder, const std::vector<std::string>& names) {
  std::vector<std::future<bool>> drawings;
  for (const std::string& name : names)
    drawings.push_back(std::async(std::launch::async, run_script, folder / (name + ".gp")));
  return std::ranges::all_of(drawings, [](std::future<bool>& drawing) { return drawing.get(); });
}

}  // namespace qflip
