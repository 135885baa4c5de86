#include "base/io/protobuf.h"

#include <new>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <utility>

namespace tracelode {

Message::Message(Bytes bytes) {
  try {
    for (protozero::pbf_reader reader(AsText(bytes).data(), bytes.size()); reader.next();) {
      const uint32_t number = reader.tag();
      uint64_t value = 0;
      protozero::data_view view;
      switch (reader.wire_type()) {
        case protozero::pbf_wire_type::varint:
          value = reader.get_uint64();
          break;
        case protozero::pbf_wire_type::fixed64:
          value = reader.get_fixed64();
          break;
        case protozero::pbf_wire_type::fixed32:
          value = reader.get_fixed32();
          break;
        default:
          view = reader.get_view();
      }
      AddField(number, value, AsBytes({view.data(), view.size()}));
    }
  } catch (const protozero::exception&) {
    is_sound_ = false;
  }
}

inline void Message::AddField(uint32_t number, uint64_t value, Bytes bytes) {
  if (count_ == first_fields_.size()) {
    all_fields_.reserve(2 * count_);
    all_fields_.assign(first_fields_.begin(), first_fields_.end());
  }
  Field* field =
      count_ < first_fields_.size() ? &first_fields_[count_] : &all_fields_.emplace_back();
  new (field) Field{number, value, bytes};
  ++count_;
  numbers_[number % numbers_.size()] = true;
}

std::vector<Message> Message::Parts(uint32_t number) const {
  std::vector<Message> parts;
  if (!MayHave(number)) return parts;
  for (const Field& field : fields()) {
    if (field.number == number) parts.emplace_back(field.bytes);
  }
  return parts;
}

std::vector<std::string_view> Message::Texts(uint32_t number) const {
  std::vector<std::string_view> texts;
  for (const Field& field : fields()) {
    if (field.number == number) texts.push_back(AsText(field.bytes));
  }
  return texts;
}

std::vector<uint64_t> Message::Numbers(uint32_t number) const {
  std::vector<uint64_t> numbers;
  for (const Field& field : fields()) {
    if (field.number != number) continue;
    if (field.bytes.empty()) numbers.push_back(field.value);
    for (ByteReader packed(field.bytes); !packed.empty();) numbers.push_back(packed.Varint());
  }
  return numbers;
}

const Message::Field* Message::Search(uint32_t number) const {
  const std::span<const Field> all = fields();
  for (auto field = all.rbegin(); field != all.rend(); ++field) {
    if (field->number == number) return &*field;
  }
  return nullptr;
}

bool ForEachField(const ByteSource& message,
                  const std::function<void(const Message::Field&)>& visit) {
  enum WireType : uint64_t { kVarint = 0, kWithLength = 2 };
  constexpr uint64_t kLargestField = uint64_t{256} << 20;
  constexpr uint64_t kUsualRead = uint64_t{1} << 20;
  uint64_t wanted = kUsualRead;
  for (uint64_t position = 0; position < message.size();) {
    const std::vector<uint8_t> piece = message.Read(position, wanted);
    if (piece.empty()) return false;
    const uint64_t start = position;
    for (ByteReader reader(piece); !reader.empty();
         position = start + piece.size() - reader.remaining()) {
      const uint64_t tag = reader.Varint();
      Message::Field field = {.number = static_cast<uint32_t>(tag >> 3), .value = reader.Varint()};
      const uint64_t size = tag % 8 == kWithLength ? std::exchange(field.value, 0) : 0;
      field.bytes = reader.Take(size);
      if ((tag % 8 != kVarint && tag % 8 != kWithLength) || size > kLargestField) return false;
      if (!reader.ok()) {
        // The field lies across the piece's end, and the next piece begins with it.
        if (piece.size() < wanted || (position == start && size + kUsualRead <= wanted))
          return false;
        wanted = size + kUsualRead;
        break;
      }
      if (field.number == 0) return false;
      visit(field);
    }
  }
  return true;
}

MessageWriter& MessageWriter::Add(uint32_t number, uint64_t value) {
  protozero::pbf_writer(bytes_).add_uint64(number, value);
  return *this;
}

MessageWriter& MessageWriter::Add(uint32_t number, std::string_view text) {
  protozero::pbf_writer(bytes_).add_bytes(number, text.data(), text.size());
  return *this;
}

}  // namespace tracelode
