#include "base/json/json_value.h"

#include <fmt/core.h>

#include <utility>

#include "base/error.h"
#include "base/text/units.h"

namespace tracelode::json {
namespace {

// A tree takes many times the memory of its text, so the text is measured first. It need not be
// valid for that.
class ShapeMeter {
 public:
  void Add(char character) {
    if (is_in_string_) {
      is_in_string_ = is_escaped_ || character != '"';
      is_escaped_ = !is_escaped_ && character == '\\';
    } else if (character == '"') {
      is_in_string_ = true;
    } else if (character == '[' || character == '{') {
      deepest_ = std::max(deepest_, ++depth_);
      ++values_;
    } else if (character == ']' || character == '}') {
      depth_ -= depth_ > 0 ? 1 : 0;
    } else if (character == ',') {
      ++values_;
    }
  }
  void Add(std::string_view piece) {
    for (const char character : piece) Add(character);
  }

  // A clause, if the text so far is beyond a limit.
  std::optional<std::string> Excess() const {
    if (deepest_ > kDeepestNesting) return DescribeExcessNesting();
    if (values_ > kMostValues) return DescribeExcessValues();
    return std::nullopt;
  }

 private:
  bool is_in_string_ = false;
  bool is_escaped_ = false;
  size_t depth_ = 0;
  size_t deepest_ = 0;
  uint64_t values_ = 0;
};

Value ParseMeasured(std::string_view text) {
  return Value::parse(text, nullptr, /*allow_exceptions=*/false);
}

// Throws an Error with a clause, as in "is JSON that is cut short or damaged".
Value ParseOrRefuse(const ByteSource& source) {
  if (source.size() > kLargestText) throw Error(DescribeExcessSize(source.size()));
  ShapeMeter meter;
  ForEachPiece(source, [&](Bytes piece) {
    meter.Add(AsText(piece));
    if (const std::optional<std::string> excess = meter.Excess()) throw Error(*excess);
  });
  Value value = ParseMeasured(AsText(source.Read(0, source.size())));
  if (value.is_discarded()) throw Error(kDamagedText);
  return value;
}

}  // namespace

Value Parse(std::string_view text) {
  ShapeMeter meter;
  meter.Add(text);
  return ParseMeasured(meter.Excess() ? "" : text);
}

std::string AsciiTextOf(const Value& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/true, Value::error_handler_t::replace);
}

Value ParseFile(const Input& file) {
  try {
    return ParseOrRefuse(*file.source);
  } catch (const Error& error) {
    throw Error(fmt::format("{} {}", file.name, error.what()));
  }
}

}  // namespace tracelode::json
