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

  size_t depth() const { return depth_; }
  void ForgetValues() { values_ = 0; }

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

Value ParseFile(const Input& file) {
  try {
    return ParseOrRefuse(*file.source);
  } catch (const Error& error) {
    throw Error(fmt::format("{} {}", file.name, error.what()));
  }
}

bool ForEachListedObject(const Input& file, const std::function<void(const Value&)>& visit) {
  ShapeMeter meter;
  size_t object_depth = 0;
  std::string object;
  bool is_sound = true;
  ForEachPiece(*file.source, [&](Bytes piece) {
    for (const char character : AsText(piece)) {
      const size_t before = meter.depth();
      meter.Add(character);
      if (before == 0 && meter.depth() == 1) object_depth = character == '[' ? 2 : 3;
      const bool begins =
          character == '{' && meter.depth() == object_depth && before < object_depth;
      if (!begins && object.empty()) continue;
      object += character;
      if (meter.depth() >= object_depth) continue;
      const Value value = Parse(std::exchange(object, {}));
      is_sound &= !value.is_discarded();
      if (!value.is_discarded()) visit(value);
      meter.ForgetValues();
    }
    std::optional<std::string> excess = meter.Excess();
    if (object.size() > kLargestText)
      excess = "has an event of more than " + FormatBytes(kLargestText);
    if (excess) throw Error(fmt::format("{} {}", file.name, *excess));
  });
  return is_sound && meter.depth() == 0;
}

}  // namespace tracelode::json
