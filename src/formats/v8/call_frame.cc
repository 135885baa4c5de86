#include "formats/v8/call_frame.h"

#include "base/text/text.h"
#include "base/text/units.h"
#include "base/text/utf8.h"

namespace tracelode::v8 {
namespace {

uint32_t CountFromOne(std::optional<uint64_t> position) {
  return position ? static_cast<uint32_t>(*position + 1) : 0;
}

}  // namespace

void FollowCallFrame(json::Pattern& pattern, const std::function<OwnedCallFrame&()>& current) {
  using json::Scalar;
  pattern["functionName"].on_value = [=](const Scalar& name) {
    current().function = NarrowToUtf8(AsBytes(name.text));
  };
  pattern["url"].on_value = [=](const Scalar& url) {
    current().url = NarrowToUtf8(AsBytes(url.text));
  };
  pattern["lineNumber"].on_value = [=](const Scalar& line) { current().line = line.whole_number; };
  pattern["columnNumber"].on_value = [=](const Scalar& at) { current().column = at.whole_number; };
  pattern["scriptId"].on_value = [=](const Scalar& id) {
    current().script_id = id.whole_number.value_or(ParseDecimal(id.text).value_or(0));
  };
}

JitName NameOf(const CallFrame& frame) {
  JitName name = {.function = frame.function,
                  .url = frame.url,
                  .line = CountFromOne(frame.line),
                  .column = CountFromOne(frame.column)};
  if (name.url.starts_with("wasm://") || name.url.ends_with(".wasm")) {
    return {.function = name.function, .url = name.url, .kind = CodeKind::kWasm};
  }
  if (name.function.empty()) name.function = kAnonymousFunction;
  if (name.url.empty() && name.line == 0 && frame.script_id == 0 && !frame.function.empty()) {
    name.kind = name.function.starts_with('(') ? CodeKind::kLabel : CodeKind::kBuiltin;
    if (TakePrefix(name.function, "RegExp: ")) name.kind = CodeKind::kRegExp;
  }
  return name;
}

NodeFileName ParseNodeFileName(std::string_view name, std::string_view kind) {
  if (TakeUntil(name, '.') != kind) return {};
  TakeUntil(name, '.');
  TakeUntil(name, '.');
  const std::optional<uint64_t> pid = ParseDecimal(TakeUntil(name, '.'));
  if (!pid || *pid > INT32_MAX) return {};
  return {static_cast<OsId>(*pid), ParseDecimal(TakeUntil(name, '.')).value_or(0)};
}

}  // namespace tracelode::v8
