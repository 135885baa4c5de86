#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

namespace tracelode {

static_assert(std::endian::native == std::endian::little, "trace files are read without swapping");

using Bytes = std::span<const uint8_t>;

inline std::string_view AsText(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes AsBytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

// The value at `offset`, or zero when it does not lie wholly inside `bytes`.
template <typename T>
T LoadOrZero(Bytes bytes, size_t offset) {
  static_assert(std::is_trivially_copyable_v<T>);
  T value{};
  if (offset <= bytes.size() && sizeof(T) <= bytes.size() - offset) {
    std::memcpy(&value, bytes.data() + offset, sizeof(T));
  }
  return value;
}

// Up to `count` bytes from `offset`: fewer, or none, if `bytes` ends first.
inline Bytes SliceOf(Bytes bytes, uint64_t offset, uint64_t count = UINT64_MAX) {
  if (offset >= bytes.size()) return {};
  return bytes.subspan(offset, std::min<uint64_t>(count, bytes.size() - offset));
}

// Reads packed little-endian fields in sequence. A read past the end yields zero or nothing and
// clears ok() for good, so a parser reads a whole structure and checks once.
class ByteReader {
 public:
  explicit ByteReader(Bytes bytes) : rest_(bytes) {}

  bool ok() const { return ok_; }
  bool empty() const { return rest_.empty(); }
  size_t remaining() const { return rest_.size(); }
  Bytes rest() const { return rest_; }

  Bytes Take(size_t count) {
    if (count > rest_.size()) {
      Fail();
      return {};
    }
    const Bytes taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  void Skip(size_t count) { Take(count); }

  void Fail() {
    ok_ = false;
    rest_ = {};
  }

  template <typename T>
  T Read() {
    return LoadOrZero<T>(Take(sizeof(T)), 0);
  }

  uint8_t U8() { return Read<uint8_t>(); }
  uint16_t U16() { return Read<uint16_t>(); }
  uint32_t U32() { return Read<uint32_t>(); }
  uint64_t U64() { return Read<uint64_t>(); }
  int64_t I64() { return Read<int64_t>(); }
  uint64_t Pointer(size_t pointer_size) { return pointer_size == 8 ? U64() : U32(); }

  // LEB128: seven bits a byte, the lowest first.
  uint64_t Varint() {
    constexpr size_t kLongest = 10;
    uint64_t value = 0;
    for (size_t index = 0; index < std::min(rest_.size(), kLongest); ++index) {
      const uint8_t byte = rest_[index];
      value |= uint64_t{byte & 0x7FU} << (7 * index);
      if (byte >= 0x80) continue;
      rest_ = rest_.subspan(index + 1);
      return value;
    }
    Fail();
    return 0;
  }

  int64_t SignedVarint() {
    const size_t before = remaining();
    const uint64_t value = Varint();
    const size_t bits = (before - remaining()) * 7;
    const bool is_negative = ok_ && bits < 64 && (value >> (bits - 1)) != 0;
    return static_cast<int64_t>(is_negative ? value | ~uint64_t{0} << bits : value);
  }

  std::string_view CString() { return AsText(TakeZeroTerminated<char>()); }

  // The characters before a zero of type Char. The zero is consumed and must be present.
  template <typename Char>
  Bytes TakeZeroTerminated() {
    if constexpr (sizeof(Char) == 1) {
      // memchr is several times faster, and a jitdump repeats a URL in every row of a line table.
      const size_t length = AsText(rest_).find('\0');
      if (length != std::string_view::npos) return Take(length + 1).first(length);
    } else {
      for (size_t length = 0; length + sizeof(Char) <= rest_.size(); length += sizeof(Char)) {
        if (LoadOrZero<Char>(rest_, length) == 0) return Take(length + sizeof(Char)).first(length);
      }
    }
    Fail();
    return {};
  }

 private:
  Bytes rest_;
  bool ok_ = true;
};

}  // namespace tracelode
