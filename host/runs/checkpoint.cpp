#include "host/runs/checkpoint.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "host/checksum.hpp"
#include "host/errors.hpp"

namespace qflip {
namespace {

constexpr std::string_view checkpoint_mark = "qflip checkpoint";
constexpr Uint64 checkpoint_version = 1;

}  // namespace

Checkpoint Checkpoint::read(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError("`resume`: cannot read {}: {}", path.string(), std::generic_category().message(errno));
  const Bytes content = (std::ostringstream() << file.rdbuf()).str();
  const auto damaged = [&](const char* sign) {
    return InputError("`resume`: {} is damaged: {}; restore it, or start again with `overwrite`", path.string(), sign);
  };
  const std::size_t header = checkpoint_mark.size() + 2 * sizeof(Uint64);
  if (content.size() < header || !content.starts_with(checkpoint_mark)) throw damaged("it has no header");
  Uint64 format = 0;
  Uint64 expected = 0;
  unpack(std::string_view(content).substr(checkpoint_mark.size()), format, expected);
  if (format != checkpoint_version) {
    throw InputError("`resume`: {} has format version {}, and this qflip reads {}; it is damaged, or needs a newer one",
                     path.string(), format, checkpoint_version);
  }
  const std::string_view body = std::string_view(content).substr(header);
  if (checksum(body) != expected) throw damaged("its checksum does not match");
  Checkpoint checkpoint;
  unpack(body, checkpoint.identity, checkpoint.settings, checkpoint.sources, checkpoint.stages);
  return checkpoint;
}

void Checkpoint::credit(const std::string& source) {
  if (std::ranges::find(sources, source) == sources.end()) sources.push_back(source);
}

void Checkpoint::write() {
  const Bytes body = pack(identity, settings, sources, stages);
  store(Bytes(checkpoint_mark) + pack(Uint64{checkpoint_version}, checksum(body)) + body);
}

}  // namespace qflip
