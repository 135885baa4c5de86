#pragma once

#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "base/containers/mix_bits.h"

namespace tracelode {

// Hashes integers, enums, text, pairs, tuples, and any type whose Key() returns one of those.
struct Hash {
  template <typename T>
  uint64_t operator()(const T& value) const {
    return MixBits(Bits(value));
  }

 private:
  template <typename T>
  static uint64_t Bits(const T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      return static_cast<uint64_t>(value);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      return std::hash<std::string_view>{}(value);
    } else if constexpr (requires { value.Key(); }) {
      return Bits(value.Key());
    } else {
      uint64_t bits = 0;
      std::apply(
          [&](const auto&... parts) { ((bits = bits * 0xA0761D6478BD642F + Bits(parts)), ...); },
          value);
      return bits;
    }
  }
};

template <typename Key, typename Value>
using HashMap = tsl::robin_map<Key, Value, Hash>;

template <typename Key>
using HashSet = tsl::robin_set<Key, Hash>;

}  // namespace tracelode
