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

}  // namespace

std::optional<CommonFrameEntry> ParseCommonFrameEntry(ByteReader entry, size_t pointer_size) {
  const uint8_t version = entry.U8();
  const std::string_view augmentation = entry.CString();
  CommonFrameEntry common = {.code_alignment = entry.Varint(),
                             .data_alignment = entry.SignedVarint(),
                             .return_column = version == 1 ? entry.U8() : entry.Varint(),
                             .has_augmentation_data = augmentation.starts_with('z')};
  ByteReader data(common.has_augmentation_data ? entry.Take(entry.Varint()) : Bytes());
  for (const char letter : augmentation) {
    if (letter == 'R') common.address_encoding = data.U8();
    if (letter == 'L') data.U8();
    if (letter == 'P') ReadEncodedNumber(data, data.U8(), pointer_size);
    if (letter == 'S') common.is_signal_frame = true;
  }
  common.program.assign(entry.rest().begin(), entry.rest().end());
  const bool is_readable = (common.address_encoding & 0xF0) <= kFromItsOwnAddress;
  return entry.ok() && data.ok() && is_readable ? std::optional(common) : std::nullopt;
}

std::optional<FrameEntry> ParseFrameEntry(ByteReader entry, uint64_t address,
                                          const CommonFrameEntry& common, size_t pointer_size) {
  const uint8_t encoding = common.address_encoding;
  FrameEntry parsed = {.begin = ReadEncodedNumber(entry, encoding, pointer_size),
                       .size = ReadEncodedNumber(entry, encoding, pointer_size)};
  if ((encoding & kFromItsOwnAddress) != 0) parsed.begin += address;
  if (common.has_augmentation_data) entry.Skip(entry.Varint());
  parsed.program = entry.rest();
  return entry.ok() ? std::optional(parsed) : std::nullopt;
}

void ForEachFrameEntry(const ElfFile& elf,
                       const std::function<void(uint64_t, const FrameEntry&)>& visit) {
  const ElfSection* section = elf.Find(".eh_frame");
  if (section == nullptr) return;
  const std::vector<uint8_t> content = elf.Read(*section);

  HashMap<uint64_t, std::optional<CommonFrameEntry>> commons;  // By their position.
  for (ByteReader entries(content); !entries.empty();) {
    const uint64_t start = content.size() - entries.remaining();
    uint64_t length = entries.U32();
    if (length == UINT32_MAX) length = entries.U64();
    const uint64_t body = content.size() - entries.remaining();
    ByteReader entry(entries.Take(length));
    const uint32_t distance_to_common = entry.U32();
    if (distance_to_common == 0) {
      commons[start] = ParseCommonFrameEntry(entry, elf.pointer_size());
    } else if (const std::optional<CommonFrameEntry>& common = commons[body - distance_to_common]) {
      const std::optional<FrameEntry> parsed =
          ParseFrameEntry(entry, section->address + body + 4, *common, elf.pointer_size());
      // The linker leaves the entries of discarded functions at address zero.
      if (parsed && parsed->begin > elf.base_address()) visit(section->address + start, *parsed);
    }
  }
}

FunctionRanges EhFrameRanges(const ElfFile& elf) {
  std::vector<FunctionRange> ranges;
  ForEachFrameEntry(elf, [&](uint64_t /*address*/, const FrameEntry& entry) {
    const uint64_t begin = entry.begin - elf.base_address();
    ranges.push_back({begin, begin + entry.size, begin});
  });
  return FunctionRanges(std::move(ranges));
}

}  // namespace tracelode
