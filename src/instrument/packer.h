#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "tracelode/tracelode.h"

namespace tracelode::instrument {

// Longer ones are cut, and end in "...".
constexpr size_t kLongestText = 1000;

// The part of `text` that is kept, in whole characters. Null is empty.
struct ShortText {
  explicit ShortText(const char* text)
      : kept(text, text == nullptr ? 0 : strnlen(text, kLongestText + 1)),
        is_cut(kept.size() > kLongestText) {
    if (!is_cut) return;
    size_t size = kLongestText;
    while (size > 0 && (kept[size] & 0xC0) == 0x80) --size;
    kept = {text, size};
  }

  std::string_view ending() const { return is_cut ? "..." : ""; }
  size_t packed_size() const { return kept.size() + ending().size() + 1; }

  std::string_view kept;
  bool is_cut;
};

// Packs values without padding, on the stack. What does not fit is dropped.
template <size_t kCapacity>
class Packer {
 public:
  void Raw(const void* data, size_t size) {
    if (size == 0 || size > room()) return;
    std::memcpy(bytes_.data() + size_, data, size);
    size_ += size;
  }

  template <typename Value>
  void Add(Value value) {
    Raw(&value, sizeof(value));
  }

  // In 64 bits, whatever the system.
  void Address(const void* address) { Add<uint64_t>(reinterpret_cast<uintptr_t>(address)); }

  // With a zero after it.
  void Text(const char* whole) {
    // Most are a few letters, for which this is quicker than calls of the C library.
    constexpr size_t kShort = 32;
    const size_t start = size_;
    const size_t most = whole != nullptr && room() >= kShort ? kShort : 0;
    for (size_t length = 0; length < most; ++length) {
      const char letter = whole[length];
      bytes_[start + length] = letter;
      if (letter != 0) continue;
      size_ = start + length + 1;
      return;
    }
    LongText(ShortText(whole));
  }

  // Numbers take 8 bytes, and truth values 4.
  void ValueOf(const tracelode_field& field) {
    if (field.type == TRACELODE_TEXT) return Text(field.value.text);
    if (field.type == TRACELODE_DOUBLE) return Add(field.value.real);
    if (field.type == TRACELODE_BOOL) return Add<uint32_t>(field.value.integer != 0);
    Add(field.value.integer);
  }

  uint8_t* data() { return bytes_.data(); }
  size_t size() const { return size_; }
  size_t room() const { return kCapacity - size_; }

 private:
  void LongText(const ShortText& text) {
    Raw(text.kept.data(), text.kept.size());
    Raw(text.ending().data(), text.ending().size());
    Add<char>(0);
  }

  std::array<uint8_t, kCapacity> bytes_;
  size_t size_ = 0;
};

// Room for a marker's name and fields.
constexpr size_t kMarkerBytes = 4096;

// Calls `add` with the fields that fit, and then with one that counts the others.
template <typename Add>
void ForEachFittingField(const tracelode_field* fields, size_t count, const Add& add) {
  constexpr size_t kForNameAndCount = kLongestText + 64;
  constexpr size_t kForTypeAndNumber = 10;
  size_t room = kMarkerBytes - kForNameAndCount;
  int64_t dropped = 0;
  for (const tracelode_field* field = fields; field != fields + count; ++field) {
    size_t size = ShortText(field->key).packed_size() + kForTypeAndNumber;
    if (field->type == TRACELODE_TEXT) size += ShortText(field->value.text).packed_size();
    if (size > room || static_cast<unsigned>(field->type) > TRACELODE_TEXT) {
      ++dropped;
    } else {
      room -= size;
      add(*field);
    }
  }
  if (dropped > 0) add(tracelode_int("dropped_fields", dropped));
}

}  // namespace tracelode::instrument
