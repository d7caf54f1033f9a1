#include "host/runs/checkpoint.hpp"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "host/checksum.hpp"
#include "host/errors.hpp"
#include "host/runs/checkpoint_format_1.hpp"

namespace qflip {
namespace {

constexpr std::string_view checkpoint_mark = "qflip checkpoint";
constexpr Uint64 checkpoint_version = 2;

// A field is a map of its inner fields. Its own values are the one entry that is a byte string, under their type.
nlohmann::json encode_field(const StoredField& field) {
  nlohmann::json encoded = nlohmann::json::object();
  if (!field.type.empty()) encoded[field.type] = nlohmann::json::binary({field.values.begin(), field.values.end()});
  for (const StoredField& inner : field.fields) encoded[inner.name] = encode_field(inner);
  return encoded;
}

StoredField decode_field(const std::string& name, const nlohmann::json& encoded) {
  StoredField field{.name = name};
  for (const auto& [key, entry] : encoded.get_ref<const nlohmann::json::object_t&>()) {
    if (entry.is_binary()) {
      field.type = key;
      field.values.assign(entry.get_binary().begin(), entry.get_binary().end());
    } else {
      field.fields.push_back(decode_field(key, entry));
    }
  }
  return field;
}

Checkpoint decode_checkpoint(std::string_view body) {
  const nlohmann::json encoded = nlohmann::json::from_cbor(body.begin(), body.end());
  Checkpoint checkpoint;
  encoded.at("identity").get_to(checkpoint.identity);
  encoded.at("settings").get_to(checkpoint.settings);
  encoded.at("sources").get_to(checkpoint.sources);
  for (const auto& stage : encoded.at("stages").items())
    checkpoint.stages[stage.key()] = decode_field(stage.key(), stage.value());
  return checkpoint;
}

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
  if (format < 1 || format > checkpoint_version) {
    throw InputError(
        "`resume`: {} has format version {}, and this qflip reads up to {}; it is damaged, or needs a newer one",
        path.string(), format, checkpoint_version);
  }
  const std::string_view body = std::string_view(content).substr(header);
  if (checksum(body) != expected) throw damaged("its checksum does not match");
  try {
    return format == 1 ? migrate_format_1(body) : decode_checkpoint(body);
  } catch (const std::exception& error) {
    throw damaged(error.what());
  }
}

void Checkpoint::credit(const std::string& source) {
  if (std::ranges::find(sources, source) == sources.end()) sources.push_back(source);
}

void Checkpoint::write() {
  nlohmann::json encoded = {
      {"identity", identity}, {"settings", settings}, {"sources", sources}, {"stages", nlohmann::json::object()}};
  for (const auto& [name, stage] : stages) encoded["stages"][name] = encode_field(stage);
  Bytes body;
  nlohmann::json::to_cbor(encoded, body);
  store(Bytes(checkpoint_mark) + pack(Uint64{checkpoint_version}, checksum(body)) + body);
}

}  // namespace qflip
