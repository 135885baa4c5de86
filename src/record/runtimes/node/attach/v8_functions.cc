#include "record/runtimes/node/attach/v8_functions.h"

#include <algorithm>

#include "base/text/utf8.h"
#include "trace/code/jit_frames.h"

namespace tracelode::record {
namespace {

constexpr uint32_t kScriptSourceField = 8;
constexpr uint32_t kScriptNameField = 16;
constexpr uint32_t kScriptLineOffsetField = 24;
constexpr uint32_t kScriptColumnOffsetField = 32;
constexpr uint32_t kScriptIdField = 64;
constexpr uint32_t kDebugInfoScriptField = 24;

std::string AsUtf8(const std::u16string& text) {
  return Utf16ToUtf8({reinterpret_cast<const uint8_t*>(text.data()), text.size() * 2});
}

std::vector<uint32_t> LineStartsOf(const std::u16string& source) {
  std::vector<uint32_t> starts;
  if (!source.empty()) starts.push_back(0);
  for (uint32_t i = 0; i < source.size(); ++i) {
    const char16_t unit = source[i];
    if (unit == u'\n' || unit == u'\u2028' || unit == u'\u2029' ||
        (unit == u'\r' && source[i + 1] != u'\n'))
      starts.push_back(i + 1);
  }
  return starts;
}

// A ScopeInfo has no length, and its slots follow the map.
constexpr uint32_t ScopeSlotField(uint32_t slot) {
  return 8 + 8 * slot;
}

}  // namespace

V8Script::Place V8Script::PlaceOf(uint32_t position) const {
  const auto after = std::upper_bound(line_starts.begin(), line_starts.end(), position);
  if (after == line_starts.begin()) return {};
  const int64_t line = after - line_starts.begin();
  const int64_t column = int64_t{position - *(after - 1)} + 1 + (line == 1 ? column_offset : 0);
  return {static_cast<uint32_t>(std::max<int64_t>(line + line_offset, 0)),
          static_cast<uint32_t>(std::max<int64_t>(column, 0))};
}

std::optional<V8Function> V8Functions::Read(const V8Object& shared_info, Fingerprint* fingerprint) {
  const V8Layout& layout = heap_.layout();
  std::optional<V8Object> script = heap_.Object(shared_info.Field(layout.shared_info_script));
  if (script && script->type == layout.types.debug_info)
    script = heap_.Object(script->Field(kDebugInfoScriptField));
  if (!script || script->type != layout.types.script) return std::nullopt;
  const std::optional<Scope> scope = ReadScope(shared_info.Field(layout.shared_info_scope));
  V8Function function = {.script = scope ? ReadScript(*script) : nullptr};
  if (!function.script) return std::nullopt;

  // All this belongs together only if nothing has moved since its first part was read.
  Fingerprint own;
  Fingerprint& words = fingerprint != nullptr ? *fingerprint : own;
  for (const uint32_t field : {0U, layout.shared_info_scope, layout.shared_info_script})
    shared_info.AddTo(words, field);
  script->AddTo(words, kScriptIdField);
  if (!words.IsUnchangedIn(heap_.memory())) return std::nullopt;

  const V8Script::Place place = function.script->PlaceOf(scope->start);
  function.index =
      InternJitFunction({.function = scope->name.empty() ? kAnonymousFunction : scope->name,
                         .url = function.script->url,
                         .line = place.line,
                         .column = place.column},
                        trace_);
  return function;
}

// After the locals come the name and its context slot, then for a function the inferred name. The
// start position follows those in V8 12 and earlier, and precedes the locals later.
std::optional<V8Functions::Scope> V8Functions::ReadScope(Tagged scope_info) {
  constexpr uint32_t kLocalCountSlot = 2;
  constexpr uint32_t kFirstVariableSlot = 3;
  constexpr uint32_t kMostListedLocals = 74;  // More have their names in one hash table.
  constexpr uint32_t kMostLocals = 1 << 20;
  const V8Layout& layout = heap_.layout();
  const std::optional<V8Object> scope = heap_.Object(scope_info, layout.types.scope_info);
  if (!scope) return std::nullopt;
  const uint32_t locals = scope->Int32(ScopeSlotField(kLocalCountSlot) + 4);
  if (locals > kMostLocals) return std::nullopt;
  uint32_t name_slot =
      layout.scope_first_local + locals + (locals > kMostListedLocals ? 1 : locals);
  const auto slot = [&](uint32_t index) { return heap_.Field(scope_info, ScopeSlotField(index)); };

  const bool has_early_position = layout.scope_first_local > kFirstVariableSlot;
  const uint32_t early_start = scope->Int32(ScopeSlotField(kFirstVariableSlot) + 4);
  // A module has a further count before its locals, and no name.
  if (has_early_position && slot(name_slot + 1).is_object()) return Scope{.start = early_start};

  std::optional<std::u16string> name = heap_.Text(scope_info, ScopeSlotField(name_slot));
  const bool is_function = has_early_position || slot(name_slot + 2).is_object();
  if (name && name->empty() && is_function)
    name = heap_.Text(scope_info, ScopeSlotField(name_slot + 2));
  if (!name) return std::nullopt;
  if (has_early_position) return Scope{AsUtf8(*name), early_start};
  const Tagged start = slot(name_slot + (is_function ? 3 : 2));
  if (!start.is_integer()) return std::nullopt;
  return Scope{AsUtf8(*name), static_cast<uint32_t>(start.integer())};
}

std::shared_ptr<const V8Script> V8Functions::ReadScript(const V8Object& script) {
  constexpr size_t kMostKeptScripts = 8192;
  const std::optional<std::u16string> name = heap_.Text(script.self, kScriptNameField);
  if (!name) return nullptr;
  std::tuple key = {script.self.word, script.Field(kScriptIdField).word, AsUtf8(*name)};
  if (const auto known = scripts_.find(key); known != scripts_.end()) return known->second;

  const std::optional<std::u16string> source = heap_.Text(script.self, kScriptSourceField);
  if (!source || heap_.Field(script.self, kScriptIdField) != script.Field(kScriptIdField))
    return nullptr;
  auto read = std::make_shared<const V8Script>(
      V8Script{.url = std::get<std::string>(key),
               .line_starts = LineStartsOf(*source),
               .line_offset = script.Field(kScriptLineOffsetField).integer(),
               .column_offset = script.Field(kScriptColumnOffsetField).integer()});
  if (scripts_.size() == kMostKeptScripts) scripts_.clear();
  scripts_.emplace(std::move(key), read);
  return read;
}

}  // namespace tracelode::record
