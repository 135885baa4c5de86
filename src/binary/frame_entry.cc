#include "binary/frame_entry.h"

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
  common.program = entry.rest();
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

}  // namespace tracelode
