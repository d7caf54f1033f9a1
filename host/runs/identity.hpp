// What a run's results depend on, and whether a saved run may be resumed with the options at hand.
#pragma once

#include "host/runs/checkpoint.hpp"
#include "host/runs/options.hpp"
#include "host/runs/run_folder.hpp"

namespace qflip {

// By option, the checksum of each file that has been read.
std::map<std::string, std::string> input_files(const Options& options);

// The command and its options, with the defaults filled in. A file counts by its content, so it may move.
Identity identity_of(const std::string& command, const Options& options);
Identity identity_on_record(const Json& record);

// How the trials may compare with the saved ones.
enum class Trials : std::uint8_t { same, no_fewer, any };

// The first, in words.
std::optional<std::string> find_difference(const Identity& saved, const Identity& wanted, const Options& options,
                                           Trials allowed);

// Throws an InputError that names the difference.
void require_resumable(const Identity& saved, const Identity& wanted, const Options& options, const std::string& folder,
                       Trials allowed);

// If `given` says nothing of what to run, but for the trials, fills that in from the run in its --out.
void recall_settings(const std::string& command, std::map<std::string, std::string>& given);

}  // namespace qflip
