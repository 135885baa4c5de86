#include "record/runtimes/node/attach/v8_heap.h"

namespace tracelode::record {
namespace {

// An instance type below this is a string's, and its bits say how that is stored.
constexpr uint16_t kFirstNonStringType = 128;
constexpr uint16_t kStringShapeMask = 7;
constexpr uint16_t kOneByteString = 8;
constexpr uint16_t kUncachedExternalString = 16;
enum StringShape : uint16_t {
  kFlatString = 0,
  kConsString = 1,
  kExternalString = 2,
  kSlicedString = 3,
  kThinString = 5
};

constexpr uint32_t kStringLengthField = 12;
constexpr uint32_t kFirstContentField = 16;  // Of strings and of arrays.
constexpr uint32_t kSecondContentField = 24;

constexpr uint64_t kLargestContent = uint64_t{64} << 20;

}  // namespace

std::optional<uint16_t> V8Heap::TypeOfMap(Tagged map) {
  constexpr uint32_t kTypeField = 12;
  if (!map.is_object()) return std::nullopt;
  if (const auto known = types_.find(map.word); known != types_.end()) return known->second;
  std::array<uint8_t, 16> buffer = {};
  if (memory_.Read(map.address(), buffer).size() < buffer.size()) return std::nullopt;
  // The map of all maps is its own.
  const Tagged meta_map = {LoadOrZero<uint64_t>(buffer, 0)};
  if (Field(meta_map, 0) != meta_map || !meta_map.is_object()) return std::nullopt;

  const auto type = LoadOrZero<uint16_t>(buffer, kTypeField);
  const V8Layout::InstanceTypes& types = layout_.types;
  const bool is_read_only = type < kFirstNonStringType || type == types.bytecode ||
                            type == types.code || type == types.instruction_stream ||
                            type == types.scope_info || type == types.script ||
                            type == types.shared_info;
  if (is_read_only) types_.emplace(map.word, type);
  return type;
}

std::optional<V8Object> V8Heap::Object(Tagged object) {
  V8Object copy = {.self = object};
  if (!object.is_object() || memory_.Read(object.address(), copy.bytes).empty())
    return std::nullopt;
  // An object that has moved has its new address here, without a tag.
  const std::optional<uint16_t> type = TypeOfMap(copy.Field(0));
  if (!type) return std::nullopt;
  copy.type = *type;
  return copy;
}

std::optional<V8Object> V8Heap::Object(Tagged object, uint16_t type) {
  const std::optional<V8Object> copy = Object(object);
  return copy && copy->type == type ? copy : std::nullopt;
}

Tagged V8Heap::Field(Tagged object, uint64_t offset) {
  std::array<uint8_t, sizeof(uint64_t)> buffer = {};
  if (!object.is_object()) return {};
  return {LoadOrZero<uint64_t>(memory_.Read(object.address() + offset, buffer), 0)};
}

std::optional<std::vector<uint8_t>> V8Heap::Elements(Tagged array, size_t element_size) {
  constexpr uint32_t kLengthField = 8;
  const std::optional<V8Object> header = Object(array);
  if (!header || !header->Field(kLengthField).is_integer()) return std::nullopt;
  const uint64_t size = header->Int32(kLengthField + 4) * element_size;
  if (size > kLargestContent) return std::nullopt;
  std::vector<uint8_t> content(size);
  if (size > 0 && memory_.Read(array.address() + kFirstContentField, content).size() < size)
    return std::nullopt;
  if (Field(array, 0) != header->Field(0)) return std::nullopt;
  return content;
}

std::optional<std::u16string> V8Heap::Text(Tagged holder, uint64_t offset) {
  const Tagged string = Field(holder, offset);
  if (string.is_integer()) return std::u16string();
  const std::optional<V8Object> object = Object(string);
  if (!object) return std::nullopt;
  if (object->type >= kFirstNonStringType) return std::u16string();
  std::optional<std::u16string> text = TextOf(*object);
  // Had the collector moved it meanwhile, it would have changed the field.
  if (Field(holder, offset) != string) return std::nullopt;
  return text;
}

std::optional<std::u16string> V8Heap::TextOf(const V8Object& string) {
  constexpr size_t kMostPieces = 10'000;
  const uint64_t length = string.Int32(kStringLengthField);
  if (length > kLargestContent) return std::nullopt;
  std::u16string text;
  std::vector<Tagged> pending = {string.self};
  for (size_t count = 0; !pending.empty(); ++count) {
    std::optional<V8Object> piece = count == 0 ? string : Object(pending.back());
    pending.pop_back();
    if (!piece || piece->type >= kFirstNonStringType || count == kMostPieces) return std::nullopt;
    const uint16_t shape = piece->type & kStringShapeMask;
    if (shape == kConsString) pending.push_back(piece->Field(kSecondContentField));
    if (shape == kConsString || shape == kThinString) {
      pending.push_back(piece->Field(kFirstContentField));
      continue;
    }
    const uint64_t size = piece->Int32(kStringLengthField);
    uint64_t begin = 0;
    if (shape == kSlicedString) {
      begin = piece->Int32(kSecondContentField + 4);
      piece = Object(piece->Field(kFirstContentField));
    }
    if (!piece || size > length - text.size() || !AppendFlatText(*piece, begin, begin + size, text))
      return std::nullopt;
  }
  if (text.size() != length) return std::nullopt;
  return text;
}

bool V8Heap::AppendFlatText(const V8Object& string, uint64_t begin, uint64_t end,
                            std::u16string& text) {
  const uint16_t shape = string.type & kStringShapeMask;
  const bool is_external = shape == kExternalString && (string.type & kUncachedExternalString) == 0;
  if (string.type >= kFirstNonStringType || (shape != kFlatString && !is_external) ||
      end > string.Int32(kStringLengthField))
    return false;
  const uint64_t characters = is_external ? string.Field(kSecondContentField).word
                                          : string.self.address() + kFirstContentField;
  const size_t width = (string.type & kOneByteString) != 0 ? 1 : 2;
  std::vector<uint8_t> bytes((end - begin) * width);
  if (!bytes.empty() && memory_.Read(characters + begin * width, bytes).size() < bytes.size())
    return false;
  if (width == 1) {
    text.append(bytes.begin(), bytes.end());
  } else {
    for (ByteReader reader(bytes); !reader.empty();) text.push_back(reader.U16());
  }
  return true;
}

}  // namespace tracelode::record
