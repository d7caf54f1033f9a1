// Tallies as named fields, for checkpoints. A type lists its fields once, for writing, reading and pack():
//
//   void transfer(auto& archive) { archive("trials", trials)("bins", bins); }
//
// Fields may be added, removed and reordered. One that was not saved keeps the value that it has, and one that changes
// its type needs a new name.
#pragma once

#include <bit>
#include <utility>

#include "host/runs/pack.hpp"

namespace qflip {

// A field of a struct, wherever that struct occurs: a million tallies make one column of a million means. A container
// has its lengths for values, and its contents in the fields "items", or "keys" and "values".
struct StoredField {
  std::string name;
  std::string type;  // of the values, such as "float64"; empty for a struct
  Bytes values;
  std::vector<StoredField> fields;
  std::size_t read = 0;  // bytes of the values

  void transfer(auto& archive) { archive("name", name)("type", type)("values", values)("fields", fields); }
};

class Archive {
 public:
  static_assert(std::endian::native == std::endian::little);

  enum Direction : std::uint8_t { writing, reading };

  // Refers to the root.
  Archive(StoredField& root, Direction direction) : field_(&root), reads_(direction == reading) {}

  Archive& operator()(std::string_view name, auto& value) {
    if (StoredField* inner = find(name)) Archive(*inner, reads_ ? reading : writing).transfer(value);
    return *this;
  }

  [[nodiscard]] bool reads() const { return reads_; }

 private:
  template <class T>
  static constexpr bool is_number = std::is_arithmetic_v<T> || std::is_same_v<T, Uint128>;

  template <class T>
  void transfer(T& value) {
    if constexpr (is_number<T>) {
      copy_numbers(&value, 1);
    } else {
      value.transfer(*this);
    }
  }

  template <class Item, class Allocator>
  void transfer(std::vector<Item, Allocator>& items) {
    items.resize(length_of(items));
    StoredField* inner = items.empty() ? nullptr : find("items");
    if (inner == nullptr) return;
    Archive contents(*inner, reads_ ? reading : writing);
    if constexpr (is_number<Item>) {
      contents.copy_numbers(items.data(), items.size());
    } else {
      for (Item& item : items) contents.transfer(item);
    }
  }

  template <class Key, class Value>
  void transfer(std::map<Key, Value>& entries) {
    const Uint64 length = length_of(entries);
    if (reads_) entries.clear();
    auto entry = entries.begin();
    for (Uint64 i = 0; i < length; ++i) {
      Key key = reads_ ? Key{} : (entry++)->first;
      (*this)("keys", key);
      (*this)("values", entries[key]);
    }
  }

  Uint64 length_of(const auto& items) {
    Uint64 length = items.size();
    transfer(length);
    return length;
  }

  template <class T>
  void copy_numbers(T* numbers, std::size_t count) {
    static const std::string type = (std::is_floating_point_v<T> ? "float" : (std::is_signed_v<T> ? "int" : "uint")) +
                                    std::to_string(8 * sizeof(T));
    copy(type, numbers, count * sizeof(T));
  }

  // Null if it is to be read, and was not saved.
  StoredField* find(std::string_view name);
  void copy(const std::string& type, void* data, std::size_t size);

  StoredField* field_;
  bool reads_;
};

}  // namespace qflip
