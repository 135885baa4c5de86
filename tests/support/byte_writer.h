#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tracelode::test {

// Appends little-endian fields. Test files are kept in strings, which compare and print easily.
class ByteWriter {
 public:
  explicit ByteWriter(size_t pointer_size = 8) : pointer_size_(pointer_size) {}

  ByteWriter& Number(uint64_t value, size_t size) {
    return Raw({reinterpret_cast<const char*>(&value), size});
  }
  ByteWriter& U8(uint64_t value) { return Number(value, 1); }
  ByteWriter& U16(uint64_t value) { return Number(value, 2); }
  ByteWriter& U32(uint64_t value) { return Number(value, 4); }
  ByteWriter& U64(uint64_t value) { return Number(value, 8); }
  ByteWriter& Pointer(uint64_t value) { return Number(value, pointer_size_); }

  ByteWriter& Raw(std::string_view bytes) {
    bytes_ += bytes;
    return *this;
  }
  ByteWriter& Zeros(size_t count) {
    bytes_.append(count, '\0');
    return *this;
  }
  ByteWriter& PadTo(size_t alignment) { return Zeros(-bytes_.size() % alignment); }

  // Both end in a zero.
  ByteWriter& Narrow(std::string_view text) { return Raw(text).U8(0); }
  ByteWriter& Wide(std::string_view utf8);
  ByteWriter& Guid(std::string_view text);
  ByteWriter& Hex(std::string_view digits);

  const std::string& bytes() const { return bytes_; }

 private:
  size_t pointer_size_;
  std::string bytes_;
};

// Overwrites a field of a finished file.
void Patch(std::string& bytes, size_t offset, uint64_t value, size_t size);

}  // namespace tracelode::test
