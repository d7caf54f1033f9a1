#include "host/runs/archive.hpp"

#include "host/errors.hpp"

namespace qflip {

StoredField* Archive::find(std::string_view name) {
  for (StoredField& inner : field_->fields) {
    if (inner.name == name) return &inner;
  }
  return reads_ ? nullptr : &field_->fields.emplace_back(StoredField{.name = std::string(name)});
}

void Archive::copy(const std::string& type, void* data, std::size_t size) {
  StoredField& field = *field_;
  if (!reads_) {
    if (field.type.empty()) field.type = type;
    field.values.append(static_cast<const char*>(data), size);
    return;
  }
  if (field.type != type || size > field.values.size() - field.read)
    throw InputError("`resume`: the checkpoint's field '{}' lacks values of type {}", field.name, type);
  std::memcpy(data, field.values.data() + field.read, size);
  field.read += size;
}

}  // namespace qflip
