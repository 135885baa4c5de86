#include "formats/etl/container/xpress.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace tracelode::etl {
namespace {

constexpr size_t kShortestMatch = 3;
constexpr int kFlagsPerWord = 32;

// Copying this many bytes at once is faster than copying the exact few that are needed.
constexpr size_t kWideCopy = 32;

class XpressDecoder {
 public:
  XpressDecoder(Bytes in, std::span<uint8_t> out) : in_(in), out_(out) {}

  XpressResult Run() {
    while (!in_.empty()) {
      if (!DecodeFlagWord()) return {written_, false};
    }
    return {written_, true};
  }

 private:
  // From its top bit down, each flag of a word announces a literal byte (0) or a match (1).
  bool DecodeFlagWord() {
    uint64_t flags = uint64_t{in_.U32()} << kFlagsPerWord;
    for (int left = kFlagsPerWord; left > 0 && !in_.empty();) {
      const int literals = std::min(std::countl_zero(flags), left);
      if (!CopyLiterals(literals)) return false;
      left -= literals;
      if (left == 0 || in_.empty()) break;
      if (!CopyMatch()) return false;
      flags <<= literals + 1;
      --left;
    }
    return in_.ok();
  }

  bool CopyLiterals(size_t wanted) {
    const size_t room = out_.size() - written_;
    const size_t available = std::min(wanted, in_.remaining());
    const size_t count = std::min(available, room);
    if (in_.remaining() >= kWideCopy && room >= kWideCopy) {
      std::memcpy(out_.data() + written_, in_.rest().data(), kWideCopy);
    } else {
      std::copy_n(in_.rest().data(), count, out_.data() + written_);
    }
    in_.Skip(count);
    written_ += count;
    return count == available;
  }

  bool CopyMatch() {
    const uint16_t match = in_.U16();
    const size_t distance = (match >> 3) + 1;
    const uint64_t length = ReadLength(match & 7) + kShortestMatch;
    const size_t room = out_.size() - written_;
    if (!in_.ok() || distance > written_ || length > room) return false;

    uint8_t* const to = out_.data() + written_;
    const uint8_t* const from = to - distance;
    if (distance >= kWideCopy && length + kWideCopy <= room) {
      for (size_t i = 0; i < length; i += kWideCopy) std::memcpy(to + i, from + i, kWideCopy);
    } else {
      // The ranges may overlap, which repeats the bytes.
      for (size_t i = 0; i < length; ++i) to[i] = from[i];
    }
    written_ += length;
    return true;
  }

  // A length that does not fit its field goes on in a wider one.
  uint64_t ReadLength(uint64_t three_bits) {
    if (three_bits < 7) return three_bits;
    const uint64_t nibble = ReadNibble();
    if (nibble < 15) return 7 + nibble;
    const uint64_t byte = in_.U8();
    if (byte < 255) return 7 + 15 + byte;
    const uint64_t word = in_.U16();
    return word != 0 ? word : in_.U32();
  }

  // Two matches share one byte.
  uint8_t ReadNibble() {
    has_spare_nibble_ = !has_spare_nibble_;
    if (!has_spare_nibble_) return nibbles_ >> 4;
    nibbles_ = in_.U8();
    return nibbles_ & 15;
  }

  ByteReader in_;
  std::span<uint8_t> out_;
  size_t written_ = 0;
  uint8_t nibbles_ = 0;
  bool has_spare_nibble_ = false;
};

}  // namespace

XpressResult ExpandXpress(Bytes in, std::span<uint8_t> out) {
  return XpressDecoder(in, out).Run();
}

}  // namespace tracelode::etl
