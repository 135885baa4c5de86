#include "symbols/pdb/inline_site.h"

namespace tracelode::pdb {
namespace {

enum Annotation : uint32_t {
  kEndOfAnnotations = 0,
  kSetOffset = 1,
  kSetCodeChunk = 2,
  kAdvanceOffset = 3,
  kSetLength = 4,
  kSetFile = 5,
  kAdvanceLine = 6,
  kAdvanceOffsetAndLine = 11,
  kSetLengthAndAdvanceOffset = 12,
  kLastAnnotation = 13,
};

// One, two or four bytes, the highest first. The first byte's top bits say which.
uint32_t TakeCompressed(ByteReader& reader) {
  const uint32_t first = reader.U8();
  if (first < 0x80) return first;
  uint32_t value = (first & 0x3F) << 8 | reader.U8();
  if (first < 0xC0) return value;
  value = (value & 0x1FFF) << 8 | reader.U8();
  return value << 8 | reader.U8();
}

// The sign is the lowest bit. The result wraps, to be added to an unsigned line.
uint32_t LineStep(uint32_t operand) {
  return operand % 2 == 0 ? operand / 2 : 0 - operand / 2;
}

}  // namespace

void DecodeInlineRanges(Bytes annotations, FileLine start, std::vector<InlineRange>& ranges) {
  ranges.clear();
  FileLine source = start;
  uint32_t offset = 0;
  bool is_open = false;  // The last range ends where the next begins, unless it is given a length.
  const auto begin_range = [&](uint32_t step) {
    offset += step;
    if (is_open) ranges.back().end = offset;
    ranges.push_back({offset, offset, source});
    is_open = true;
  };
  const auto end_range = [&](uint32_t length) {
    if (is_open) ranges.back().end = offset + length;
    is_open = false;
  };

  for (ByteReader reader(annotations); !reader.empty();) {
    const uint32_t annotation = TakeCompressed(reader);
    const uint32_t operand = TakeCompressed(reader);
    if (annotation == kEndOfAnnotations || annotation > kLastAnnotation || !reader.ok()) return;
    switch (annotation) {
      case kSetOffset:
        offset = operand;
        break;
      case kSetCodeChunk:
        if (operand != 0) return;  // The rest lies in code that was moved out of the procedure.
        break;
      case kAdvanceOffset:
        begin_range(operand);
        break;
      case kSetLength:
        end_range(operand);
        offset += operand;
        break;
      case kSetFile:
        source.file = operand;
        break;
      case kAdvanceLine:
        source.line += LineStep(operand);
        break;
      case kAdvanceOffsetAndLine:
        source.line += LineStep(operand >> 4);
        begin_range(operand & 0xF);
        break;
      case kSetLengthAndAdvanceOffset:
        begin_range(TakeCompressed(reader));
        end_range(operand);
        break;
      default:  // Columns, and the kind of statement.
        break;
    }
  }
}

}  // namespace tracelode::pdb
