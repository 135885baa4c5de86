#include "support/byte_writer.h"

#include <filesystem>

namespace tracelode::test {
namespace {

uint64_t ParseHex(std::string_view digits) {
  return std::stoull(std::string(digits), nullptr, 16);
}

}  // namespace

ByteWriter& ByteWriter::Wide(std::string_view utf8) {
  // The standard library's conversion, so that the product's own is not checked against itself.
  const std::filesystem::path text(std::u8string(utf8.begin(), utf8.end()));
  for (const char16_t unit : text.u16string()) U16(unit);
  return U16(0);
}

ByteWriter& ByteWriter::Guid(std::string_view text) {
  U32(ParseHex(text.substr(0, 8))).U16(ParseHex(text.substr(9, 4)));
  return U16(ParseHex(text.substr(14, 4))).Hex(text.substr(19, 4)).Hex(text.substr(24, 12));
}

ByteWriter& ByteWriter::Hex(std::string_view digits) {
  for (size_t i = 0; i < digits.size(); i += 2) U8(ParseHex(digits.substr(i, 2)));
  return *this;
}

void Patch(std::string& bytes, size_t offset, uint64_t value, size_t size) {
  bytes.replace(offset, size, ByteWriter().Number(value, size).bytes());
}

}  // namespace tracelode::test
