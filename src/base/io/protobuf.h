#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/io/byte_reader.h"
#include "base/io/byte_source.h"

// Protocol buffers without a schema: fields go by their numbers.
namespace tracelode {

// A message's fields, as views into its bytes. Where one repeats, the last counts.
class Message {
 public:
  struct Field {
    uint32_t number = 0;
    uint64_t value = 0;
    Bytes bytes;
  };

  explicit Message(Bytes bytes);

  // Otherwise it has the fields before the fault.
  bool is_sound() const { return is_sound_; }
  bool Has(uint32_t number) const { return Find(number) != nullptr; }
  uint64_t Number(uint32_t number) const {
    const Field* field = Find(number);
    return field == nullptr ? 0 : field->value;
  }
  Bytes BytesOf(uint32_t number) const {
    const Field* field = Find(number);
    return field == nullptr ? Bytes() : field->bytes;
  }
  std::string_view Text(uint32_t number) const { return AsText(BytesOf(number)); }
  Message Part(uint32_t number) const { return Message(BytesOf(number)); }

  std::vector<Message> Parts(uint32_t number) const;
  std::vector<std::string_view> Texts(uint32_t number) const;
  // Of a repeated field, packed or not.
  std::vector<uint64_t> Numbers(uint32_t number) const;

  // In their order.
  std::span<const Field> fields() const {
    return all_fields_.empty() ? std::span(first_fields_).first(count_) : all_fields_;
  }

 private:
  void AddField(uint32_t number, uint64_t value, Bytes bytes);
  bool MayHave(uint32_t number) const { return numbers_[number % numbers_.size()]; }
  const Field* Find(uint32_t number) const { return MayHave(number) ? Search(number) : nullptr; }
  const Field* Search(uint32_t number) const;

  // A recorder reads 100,000 small messages a second, and asks mostly for fields that they lack.
  union {
    std::array<Field, 6> first_fields_;  // In a union, so that no time goes to clearing it.
  };
  size_t count_ = 0;
  std::vector<Field> all_fields_;  // Empty unless there are more than those.
  std::bitset<128> numbers_;
  bool is_sound_ = true;
};

// For a message of any size, whose fields are varints or have a length of up to 256 MiB. Returns
// whether it ends with a whole field.
bool ForEachField(const ByteSource& message,
                  const std::function<void(const Message::Field&)>& visit);

class MessageWriter {
 public:
  MessageWriter& Add(uint32_t number, uint64_t value);
  MessageWriter& Add(uint32_t number, std::string_view text);
  MessageWriter& Add(uint32_t number, const MessageWriter& part) {
    return Add(number, part.bytes_);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

}  // namespace tracelode
