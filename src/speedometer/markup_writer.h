#pragma once

#include <fmt/core.h>

#include "base/io/output.h"
#include "base/text/markup.h"

namespace tracelode::speedometer {

class MarkupWriter {
 public:
  explicit MarkupWriter(Output& out) : out_(out) {}

  // Texts among the values are escaped.
  template <typename... Values>
  void Put(fmt::string_view markup, const Values&... values) {
    out_.Write(fmt::format(fmt::runtime(markup), Escaped(values)...));
  }

 private:
  template <typename Value>
  static auto Escaped(const Value& value) {
    if constexpr (std::is_arithmetic_v<Value>) {
      return value;
    } else {
      return MarkupText(value);
    }
  }

  Output& out_;
};

}  // namespace tracelode::speedometer
