#include "binary/eh_frame.h"

#include <optional>
#include <utility>
#include <vector>

#include "base/hash.h"

namespace tracelode {
namespace {

// How a pointer is written: the format in the low four bits, what it counts from in the high ones.
enum PointerEncoding : uint8_t {
  kNativePointer = 0x00,
  kVarintPointer = 0x01,
  kU16Pointer = 0x02,
  kU32Pointer = 0x03,
  kU64Pointer = 0x04,
  kI16Pointer = 0x0A,
  kI32Pointer = 0x0B,
  kI64Pointer = 0x0C,
  kFromItsOwnAddress = 0x10,
};

uint64_t ReadEncodedNumber(ByteReader& reader, uint8_t encoding, size_t pointer_size) {
  switch (encoding & 0x0F) {
    case kNativePointer:
      return reader.Pointer(pointer_size);
    case kVarintPointer:
      return reader.Varint();
    case kU16Pointer:
      return reader.U16();
    case kU32Pointer:
      return reader.U32();
    case kI16Pointer:
      return int64_t{reader.Read<int16_t>()};
    case kI32Pointer:
      return int64_t{reader.Read<int32_t>()};
    case kU64Pointer:
    case kI64Pointer:
      return reader.U64();
    default:
      reader.Fail();
      return 0;
  }
}

// From a common information entry: how the entries that refer to it write their addresses.
std::optional<uint8_t> AddressEncodingOf(ByteReader entry, size_t pointer_size) {
  const uint8_t version = entry.U8();
  const std::string_view augmentation = entry.CString();
  entry.Varint();                                                 // Code alignment.
  entry.Varint();                                                 // Data alignment.
  static_cast<void>(version == 1 ? entry.U8() : entry.Varint());  // Return address register.
  for (const char letter : augmentation) {
    if (letter == 'R') return entry.empty() ? std::nullopt : std::optional(entry.U8());
    if (letter == 'z') entry.Varint();
    if (letter == 'L') entry.U8();
    if (letter == 'P') ReadEncodedNumber(entry, entry.U8(), pointer_size);
  }
  return entry.ok() ? std::optional<uint8_t>(kNativePointer) : std::nullopt;
}

}  // namespace

FunctionRanges EhFrameRanges(const ElfFile& elf) {
  const ElfSection* section = elf.Find(".eh_frame");
  if (section == nullptr) return {};
  const std::vector<uint8_t> content = elf.Read(*section);

  HashMap<uint64_t, std::optional<uint8_t>> encodings;  // By the position of the common entry.
  std::vector<FunctionRange> ranges;
  for (ByteReader entries(content); !entries.empty();) {
    const uint64_t start = content.size() - entries.remaining();
    uint64_t length = entries.U32();
    if (length == UINT32_MAX) length = entries.U64();
    const uint64_t body = content.size() - entries.remaining();
    ByteReader entry(entries.Take(length));
    const uint32_t distance_to_common = entry.U32();
    if (distance_to_common == 0) {
      encodings[start] = AddressEncodingOf(entry, elf.pointer_size());
      continue;
    }

    const std::optional<uint8_t> encoding = encodings[body - distance_to_common];
    if (!encoding || (*encoding & 0xF0) > kFromItsOwnAddress) continue;
    uint64_t begin = ReadEncodedNumber(entry, *encoding, elf.pointer_size()) - elf.base_address();
    if ((*encoding & kFromItsOwnAddress) != 0) begin += section->address + body + 4;
    const uint64_t size = ReadEncodedNumber(entry, *encoding, elf.pointer_size());
    // The linker leaves the entries of discarded functions at address zero.
    if (entry.ok() && begin != 0) ranges.push_back({begin, begin + size, begin});
  }
  return FunctionRanges(std::move(ranges));
}

}  // namespace tracelode
