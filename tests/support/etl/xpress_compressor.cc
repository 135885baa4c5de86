#include "support/etl/xpress_compressor.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "support/byte_writer.h"

namespace tracelode::test {
namespace {

constexpr size_t kShortestMatch = 3;
constexpr size_t kWindow = 8192;

class XpressEncoder {
 public:
  void Literal(char byte) {
    Flag(false);
    out_.push_back(byte);
  }

  void Match(size_t distance, size_t length) {
    Flag(true);
    const size_t extra = length - kShortestMatch;
    ByteWriter token;
    out_ += token.U16((distance - 1) << 3 | std::min<size_t>(extra, 7)).bytes();
    if (extra < 7) return;
    Nibble(std::min<size_t>(extra - 7, 15));
    if (extra < 22) return;

    ByteWriter rest;
    rest.U8(std::min<size_t>(extra - 22, 255));
    if (extra > UINT16_MAX) {
      rest.U16(0).U32(extra);
    } else if (extra >= 22 + 255) {
      rest.U16(extra);
    }
    out_ += rest.bytes();
  }

  // Unused flags announce matches, at which a decoder finds the input's end.
  std::string Finish() {
    do {
      Flag(true);
    } while (flag_count_ < 32);
    return out_;
  }

 private:
  void Flag(bool is_match) {
    if (flag_count_ == 32) {
      flags_offset_ = out_.size();
      out_.append(4, '\0');
      flags_ = 0;
      flag_count_ = 0;
    }
    flags_ |= (is_match ? 1U : 0U) << (31 - flag_count_++);
    Patch(out_, flags_offset_, flags_, 4);
  }

  void Nibble(size_t value) {
    if (half_byte_) {
      out_[*half_byte_] = static_cast<char>(out_[*half_byte_] | value << 4);
      half_byte_.reset();
    } else {
      half_byte_ = out_.size();
      out_.push_back(static_cast<char>(value));
    }
  }

  std::string out_;
  size_t flags_offset_ = 0;
  uint32_t flags_ = 0;
  int flag_count_ = 32;
  std::optional<size_t> half_byte_;
};

}  // namespace

std::string CompressXpress(std::string_view data) {
  XpressEncoder encoder;
  std::unordered_map<std::string_view, size_t> last_seen;
  for (size_t position = 0; position < data.size();) {
    const auto [entry, is_new] =
        last_seen.try_emplace(data.substr(position, kShortestMatch), position);
    const size_t distance = position - entry->second;
    entry->second = position;
    if (is_new || distance > kWindow) {
      encoder.Literal(data[position++]);
      continue;
    }
    size_t length = kShortestMatch;
    while (position + length < data.size() &&
           data[position + length] == data[position + length - distance]) {
      ++length;
    }
    encoder.Match(distance, length);
    position += length;
  }
  return encoder.Finish();
}

}  // namespace tracelode::test
