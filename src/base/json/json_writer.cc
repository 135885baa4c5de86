#include "base/json/json_writer.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text/terminal_text.h"
#include "base/text/utf8.h"

namespace tracelode {

JsonWriter& JsonWriter::Key(std::string_view name) {
  Value(name);
  buffer_.push_back(':');
  needs_comma_ = false;
  return *this;
}

void JsonWriter::Value(std::string_view text) {
  Token("\"");
  while (!text.empty()) {
    const char32_t character = TakeUtf8(text);
    if (IsControlCharacter(character)) {
      buffer_ += fmt::format("\\u{:04x}", static_cast<uint32_t>(character));
      continue;
    }
    if (character == '"' || character == '\\') buffer_.push_back('\\');
    AppendUtf8(character, buffer_);
  }
  buffer_.push_back('"');
}

void JsonWriter::Value(double number) {
  const std::string text = fmt::format("{}", number);
  if (std::isfinite(number)) {
    Token(text);
  } else {
    Value(std::string_view(text));
  }
}

void JsonWriter::Real(double number) {
  const std::string text = fmt::format("{}", number);
  if (text.find_first_not_of("-0123456789") != std::string::npos) return Value(number);
  Token(text + ".0");
}

void JsonWriter::Finish() {
  buffer_.push_back('\n');
  out_.Write(buffer_);
  buffer_.clear();
}

void JsonWriter::Token(std::string_view token) {
  constexpr size_t kBufferSize = size_t{64} << 10;
  if (buffer_.size() >= kBufferSize) {
    out_.Write(buffer_);
    buffer_.clear();
  }
  if (needs_comma_) buffer_.push_back(',');
  buffer_ += token;
  needs_comma_ = true;
}

void JsonWriter::Open(char bracket) {
  Token({&bracket, 1});
  needs_comma_ = false;
}

void JsonWriter::Close(char bracket) {
  buffer_.push_back(bracket);
  needs_comma_ = true;
}

}  // namespace tracelode
