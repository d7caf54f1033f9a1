// Tallies as bytes, for checkpoints and for messages between ranks. One function both writes and reads a type.
#pragma once

#include <bit>
#include <cstring>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/portable.hpp"

namespace qflip {

using Bytes = std::string;

// Plain structs are stored as they lie in memory, so their layout is part of the checkpoint's format. Any other class
// has a member transfer(Archive&) that lists its fields.
class Archive {
 public:
  static_assert(std::endian::native == std::endian::little);

  Archive() = default;
  explicit Archive(std::string_view source) : reads_(true), rest_(source) {}

  template <class... T>
  void operator()(T&... values) {
    (transfer(values), ...);
  }

  // Items whose number the reader knows already.
  template <class Items, class Field>
  void each(Items& items, Field field) {
    if (length_of(items) != items.size()) throw std::runtime_error("saved tallies do not fit this job");
    for (auto& item : items) transfer(item.*field);
  }

  [[nodiscard]] bool reads() const { return reads_; }
  [[nodiscard]] bool exhausted() const { return reads_ && rest_.empty(); }
  Bytes take() { return std::move(written_); }

 private:
  void copy(void* data, std::size_t size) {
    if (size == 0) return;
    if (!reads_) return (void)written_.append(static_cast<const char*>(data), size);
    require(size);
    std::memcpy(data, rest_.data(), size);
    rest_.remove_prefix(size);
  }

  void require(Uint64 size) const {
    if (reads_ && size > rest_.size()) throw std::runtime_error("saved tallies are cut short");
  }

  Uint64 length_of(const auto& items) {
    Uint64 length = items.size();
    transfer(length);
    require(length);
    return length;
  }

  template <class T>
  void transfer(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      copy(&value, sizeof value);
    } else if constexpr (requires { value.transfer(*this); }) {
      value.transfer(*this);
    } else {
      value.resize(length_of(value));
      using Item = typename T::value_type;
      if constexpr (std::is_trivially_copyable_v<Item>) {
        copy(value.data(), value.size() * sizeof(Item));
      } else {
        for (Item& item : value) transfer(item);
      }
    }
  }

  template <class Key, class Value>
  void transfer(std::map<Key, Value>& entries) {
    const Uint64 length = length_of(entries);
    if (reads_) entries.clear();
    auto entry = entries.begin();
    for (Uint64 i = 0; i < length; ++i) {
      Key key = reads_ ? Key{} : (entry++)->first;
      transfer(key);
      transfer(entries[key]);
    }
  }

  bool reads_ = false;
  std::string_view rest_;
  Bytes written_;
};

template <class... T>
Bytes pack(T&&... values) {
  Archive archive;
  archive(values...);
  return archive.take();
}

template <class... T>
void unpack(std::string_view bytes, T&... values) {
  Archive{bytes}(values...);
}

}  // namespace qflip
