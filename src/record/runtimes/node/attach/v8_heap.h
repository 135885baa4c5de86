#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/containers/hash.h"
#include "base/io/byte_reader.h"
#include "record/linux/proc/process_memory.h"
#include "record/runtimes/node/attach/v8_layout.h"

namespace tracelode::record {

// A word of V8's heap: a small integer, or an object's address plus a tag.
struct Tagged {
  uint64_t word = 0;

  bool is_object() const { return (word & 7) == 1; }
  bool is_integer() const { return (word & UINT32_MAX) == 0; }
  int32_t integer() const { return static_cast<int32_t>(word >> 32); }
  uint64_t address() const { return word & ~uint64_t{3}; }
  // The same object, if this is a weak reference.
  Tagged strong() const { return {word & ~uint64_t{2}}; }
  bool operator==(const Tagged&) const = default;
};

// A copy of an object's first fields.
struct V8Object {
  Tagged self;
  uint16_t type = 0;
  std::array<uint8_t, 128> bytes = {};

  Tagged Field(uint32_t offset) const { return {LoadOrZero<uint64_t>(bytes, offset)}; }
  uint32_t Int32(uint32_t offset) const { return LoadOrZero<uint32_t>(bytes, offset); }
  void AddTo(Fingerprint& fingerprint, uint32_t offset) const {
    fingerprint.Add(self.address() + offset, Field(offset).word);
  }
};

// Reads the heap of a V8 that goes on running. Any object may have moved or died, so each read
// checks its type, and gives nothing if that is wrong.
class V8Heap {
 public:
  V8Heap(const V8Layout& layout, ProcessMemory& memory) : layout_(layout), memory_(memory) {}

  const V8Layout& layout() const { return layout_; }
  ProcessMemory& memory() const { return memory_; }

  // The instance type of the objects that have this map.
  std::optional<uint16_t> TypeOfMap(Tagged map);
  std::optional<V8Object> Object(Tagged object);
  std::optional<V8Object> Object(Tagged object, uint16_t type);
  // Without any check. Zero if it cannot be read.
  Tagged Field(Tagged object, uint64_t offset);
  // The contents of a byte array, or with `element_size` 8 of a fixed array.
  std::optional<std::vector<uint8_t>> Elements(Tagged array, size_t element_size);
  // The string in a field. It is empty if the field holds anything else, such as undefined.
  std::optional<std::u16string> Text(Tagged holder, uint64_t offset);

 private:
  bool AppendFlatText(const V8Object& string, uint64_t begin, uint64_t end, std::u16string& text);
  std::optional<std::u16string> TextOf(const V8Object& string);

  const V8Layout& layout_;
  ProcessMemory& memory_;
  HashMap<uint64_t, uint16_t> types_;  // By map, for the maps that never move.
};

}  // namespace tracelode::record
