#include "formats/v8/call_frame.h"

#include "base/text.h"
#include "base/units.h"

namespace tracelode::v8 {
namespace {

// V8 counts from 0, and has -1 for none.
uint32_t CountFromOne(const json::Value& value) {
  return static_cast<uint32_t>(json::WholeNumberOf(value).value_or(UINT64_MAX) + 1);
}

}  // namespace

uint64_t ScriptIdOf(const json::Value& frame) {
  const json::Value& id = json::Member(frame, "scriptId");
  return (id.is_string() ? ParseDecimal(json::TextOf(id)) : json::WholeNumberOf(id)).value_or(0);
}

JitName NameOfCallFrame(const json::Value& frame) {
  using json::Member;
  JitName name = {.function = json::TextOf(Member(frame, "functionName")),
                  .url = json::TextOf(Member(frame, "url")),
                  .line = CountFromOne(Member(frame, "lineNumber")),
                  .column = CountFromOne(Member(frame, "columnNumber"))};
  if (name.url.starts_with("wasm://") || name.url.ends_with(".wasm")) {
    return {.function = name.function, .url = name.url, .kind = CodeKind::kWasm};
  }
  if (name.function.empty()) name.function = kAnonymousFunction;
  if (name.url.empty() && name.line == 0 && ScriptIdOf(frame) == 0) {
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
