#pragma once

#include <cstdint>
#include <functional>
#include <optional>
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
  uint64_t Number(uint32_t number) const;
  Bytes BytesOf(uint32_t number) const;
  std::string_view Text(uint32_t number) const { return AsText(BytesOf(number)); }
  Message Part(uint32_t number) const { return Message(BytesOf(number)); }

  std::vector<Message> Parts(uint32_t number) const;
  std::vector<std::string_view> Texts(uint32_t number) const;
  // Of a repeated field, packed or not.
  std::vector<uint64_t> Numbers(uint32_t number) const;

  // In their order.
  const std::vector<Field>& fields() const { return fields_; }

 private:
  const Field* Find(uint32_t number) const;

  std::vector<Field> fields_;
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
