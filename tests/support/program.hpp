// Runs the real program in a scratch folder, as a user would.
#pragma once

#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "host/input/file.hpp"
#include "host/input/text.hpp"
#include "tests/support/fixtures.hpp"

namespace qflip::testing {

class Program : public ::testing::Test {
 protected:
  static std::filesystem::path program() {
    return std::filesystem::read_symlink("/proc/self/exe").replace_filename("qflip");
  }

  // A prefix that sends the signal once the folder has a checkpoint.
  static std::string until_saved(const std::string& out, const std::string& signal,
                                 const std::string& name = "checkpoint.bin") {
    return fmt::format(
        R"(sh -c '"$@" & while [ ! -e {}/{} ] && kill -0 $!; do sleep 0.05; done; kill -{} $!; wait $!' -)", out, name,
        signal);
  }

  // `prefix` goes before the program's name. Returns the exit status.
  int run(const std::string& arguments, const std::string& prefix = "") {
    const std::string command = fmt::format("cd '{}' && {} '{}' {} >stdout 2>stderr", (folder / "").string(), prefix,
                                            program().string(), arguments);
    const int status = std::system(command.c_str());
    return WEXITSTATUS(status);
  }

  [[nodiscard]] std::string read(const std::string& name) const { return read_file(folder / name); }
  [[nodiscard]] bool exists(const std::string& name) const { return std::filesystem::exists(folder / name); }

  // A column of the first row of a run's results.
  [[nodiscard]] double result(const std::string& out, std::string_view column) const {
    const std::string table = read(out + "/results.csv");
    const auto names = split(split(table, '\n').at(0), ',');
    const auto cells = split(split(table, '\n').at(1), ',');
    return to_number(cells.at(std::ranges::find(names, column) - names.begin())).value_or(NAN);
  }

  void expect_refusal(const std::string& arguments, const std::string& cause) {
    EXPECT_EQ(run(arguments), 2) << arguments;
    EXPECT_THAT(read("stderr"), ::testing::HasSubstr(cause)) << arguments;
    EXPECT_FALSE(exists("runs")) << arguments;
  }

  ScratchFolder folder;
};

}  // namespace qflip::testing
