#include <array>
#include <charconv>
#include <cstring>

#include "base/io/protobuf.h"
#include "base/json/json_value.h"
#include "fuzz/parts.h"

namespace tracelode::fuzz {
namespace {

size_t Below(size_t limit, Random& random) {
  return limit == 0 ? 0 : random() % limit;
}

// Mostly near a power of two, where sums wrap and signs flip.
uint64_t AwkwardNumber(Random& random) {
  constexpr auto kPowers =
      std::to_array({0, 0, 1, 3, 7, 8, 12, 15, 16, 31, 32, 47, 53, 61, 62, 63});
  const uint64_t near =
      (uint64_t{1} << kPowers[Below(kPowers.size(), random)]) + Below(3, random) - 1;
  const size_t kind = Below(8, random);
  if (kind == 0) return random();
  return kind == 1 ? -near : near;
}

void CollectNodes(json::Value& value, std::vector<json::Value*>& nodes) {
  nodes.push_back(&value);
  if (!value.is_structured()) return;
  for (json::Value& member : value) CollectNodes(member, nodes);
}

json::Value AwkwardValue(const json::Value& old, Random& random) {
  if (old.is_string() && Below(4, random) != 0) return MutateText(old, random);
  if (old.is_number() && Below(4, random) != 0) {
    const uint64_t number = AwkwardNumber(random);
    return Below(4, random) == 0 ? json::Value(static_cast<int64_t>(number)) : json::Value(number);
  }
  const std::array<json::Value, 9> values = {
      nullptr, true, "", 0.5, 1e300, -1e300, 0, json::Value::array(), json::Value::object()};
  return values[Below(values.size(), random)];
}

struct WireField {
  uint32_t number = 0;
  std::optional<uint64_t> value;
  std::string bytes;
};

// Empty unless all of it is a message of numbers and texts.
std::vector<WireField> FieldsIn(std::string_view message) {
  std::vector<WireField> fields;
  for (ByteReader reader(AsBytes(message)); !reader.empty();) {
    const uint64_t tag = reader.Varint();
    WireField& field = fields.emplace_back(WireField{static_cast<uint32_t>(tag >> 3)});
    if (tag % 8 == 0) field.value = reader.Varint();
    if (tag % 8 == 2) field.bytes = AsText(reader.Take(reader.Varint()));
    if (!reader.ok() || (tag & 5) != 0 || tag < 8 || tag >> 3 > 1000) return {};
  }
  return fields;
}

}  // namespace

std::string MutateBinary(std::string input, Random& random) {
  for (size_t changes = 1 + Below(3, random); changes > 0 && !input.empty(); --changes) {
    const size_t width = size_t{1} << Below(4, random);
    // Most of a small PDB or ETW buffer is filler.
    size_t offset = Below(input.size(), random);
    for (int tries = 0; tries < 50 && (input[offset] == 0 || input[offset] == '\xFF'); ++tries)
      offset = Below(input.size(), random);
    if (Below(4, random) != 0) offset = Below(2, random) * width + offset / width * width;
    if (offset + width > input.size()) continue;

    uint64_t value = AwkwardNumber(random);
    // Another field's value makes two things the same, or one refer to itself.
    const size_t other = Below(input.size() / width, random) * width;
    if (Below(4, random) == 0) std::memcpy(&value, &input[other], width);
    std::memcpy(&input[offset], &value, width);
  }
  if (Below(16, random) == 0) input.resize(Below(input.size(), random));
  return input;
}

std::string MutateText(std::string input, Random& random) {
  constexpr const char* kDigits = "0123456789";
  const size_t place = Below(input.size() + 1, random);
  const size_t kind = Below(5, random);
  if (const size_t start = input.find_first_of(kDigits, place); kind < 2 && start < input.size()) {
    const uint64_t number = AwkwardNumber(random);
    std::array<char, 16> hex{};
    return input.replace(
        start, input.find_first_not_of(kDigits, start) - start,
        kind == 0 ? std::to_string(number)
                  : std::string(hex.data(), std::to_chars(hex.begin(), hex.end(), number, 16).ptr));
  }
  if (kind == 2) return input.erase(place, 1 + Below(8, random));
  if (kind == 3)
    return input.insert(place, input.substr(Below(input.size(), random), Below(60, random)));
  constexpr std::string_view kMarks = "\n\r\t \"'\\/:;,-*?%(){}[]<>=&\x1B\x80\xFF";
  return input.insert(place, 1, kMarks[Below(kMarks.size(), random)]);
}

std::string MutateJson(std::string input, Random& random) {
  json::Value root = json::Parse(input);
  if (root.is_discarded() || Below(16, random) == 0) return MutateText(std::move(input), random);
  for (size_t changes = 1 + Below(3, random); changes > 0; --changes) {
    std::vector<json::Value*> nodes;
    CollectNodes(root, nodes);
    json::Value& node = *nodes[Below(nodes.size(), random)];
    const size_t kind = Below(8, random);
    if (node.is_array() && !node.empty() && kind < 6) {
      const size_t element = Below(node.size(), random);
      if (kind < 4) node.push_back(json::Value(node[element]));
      if (kind >= 4) node.erase(element);
    } else {
      node =
          kind == 7 ? json::Value(*nodes[Below(nodes.size(), random)]) : AwkwardValue(node, random);
    }
  }
  return root.dump(-1, ' ', /*ensure_ascii=*/false, json::Value::error_handler_t::replace);
}

std::string MutateProtobuf(std::string input, Random& random) {
  std::vector<WireField> fields = FieldsIn(input);
  if (fields.empty()) return MutateBinary(std::move(input), random);
  const auto chosen = fields.begin() + static_cast<ptrdiff_t>(Below(fields.size(), random));
  const size_t kind = Below(16, random);
  if (kind == 0) {
    fields.erase(chosen);
  } else if (kind < 3) {
    fields.push_back(WireField(*chosen));
  } else if (chosen->value) {
    chosen->value = AwkwardNumber(random);
  } else {
    chosen->bytes = MutateProtobuf(chosen->bytes, random);
  }
  MessageWriter message;
  for (const WireField& field : fields) {
    if (field.value) message.Add(field.number, *field.value);
    if (!field.value) message.Add(field.number, field.bytes);
  }
  return message.bytes();
}

}  // namespace tracelode::fuzz
