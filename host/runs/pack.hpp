// Values as raw bytes, for messages between the workers and ranks of one build. What is stored goes by archive.hpp.
#pragma once

#include <cstring>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/portable.hpp"

namespace qflip {

using Bytes = std::string;

// Writes or reads. A plain struct goes as it lies in memory, a container as its length and then its items, and any
// other class as the fields that its `transfer` lists.
class Packer {
 public:
  Packer() = default;
  explicit Packer(std::string_view source) : reads_(true), rest_(source) {}

  Packer& operator()(std::string_view /*name*/, auto& value) {
    transfer(value);
    return *this;
  }

  template <class T>
  void transfer(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      copy(&value, sizeof value);
    } else if constexpr (requires { typename T::value_type; }) {
      value.resize(length_of(value));
      using Item = typename T::value_type;
      if constexpr (std::is_trivially_copyable_v<Item>) {
        copy(value.data(), value.size() * sizeof(Item));
      } else {
        for (Item& item : value) transfer(item);
      }
    } else {
      value.transfer(*this);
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

  [[nodiscard]] std::string_view unread() const { return rest_; }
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
    if (reads_ && size > rest_.size()) throw std::runtime_error("packed values are cut short");
  }

  Uint64 length_of(const auto& items) {
    Uint64 length = items.size();
    transfer(length);
    require(length);
    return length;
  }

  bool reads_ = false;
  std::string_view rest_;
  Bytes written_;
};

template <class... T>
Bytes pack(T&&... values) {
  Packer packer;
  (packer.transfer(values), ...);
  return packer.take();
}

// Returns the bytes that are left over.
template <class... T>
std::string_view unpack(std::string_view bytes, T&... values) {
  Packer packer(bytes);
  (packer.transfer(values), ...);
  return packer.unread();
}

}  // namespace qflip
