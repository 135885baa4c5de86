// Code and sources, as the events of Microsoft-JScript's manifest.

#include <array>

#include "instrument/hosts.h"
#include "instrument/packer.h"
#include "instrument/windows/providers_windows.h"

namespace tracelode::instrument {
namespace {

struct EventPair {
  EVENT_DESCRIPTOR method;
  EVENT_DESCRIPTOR source;
};

// Id, version, channel, level, opcode, task and keyword.
constexpr EventPair kLoad = {{9, 0, 0, kInformational, 10, 1, kRuntimeKeyword},
                             {41, 0, 0, kInformational, 12, 2, kRuntimeKeyword}};
constexpr EventPair kUnload = {{10, 0, 0, kInformational, 11, 1, kRuntimeKeyword},
                               {42, 0, 0, kInformational, 13, 2, kRuntimeKeyword}};
constexpr EventPair kListedAtStart = {{5, 0, 0, kInformational, 10, 3, kStartRundownKeyword},
                                      {39, 0, 0, kInformational, 12, 4, kStartRundownKeyword}};
constexpr EventPair kListedAtEnd = {{6, 0, 0, kInformational, 11, 3, kEndRundownKeyword},
                                    {40, 0, 0, kInformational, 13, 4, kEndRundownKeyword}};

// Source ids are unique within one copy of the library, so each copy is a script context.
const void* const kScriptContext = &tracelode_enabled_bits;

template <size_t kCapacity>
void AddWideText(const char* whole, Packer<kCapacity>& payload) {
  const ShortText text(whole);
  std::array<wchar_t, kLongestText> wide;
  const DWORD error_before = GetLastError();
  for (const std::string_view part : {text.kept, text.ending()}) {
    if (part.empty()) continue;
    const int length = MultiByteToWideChar(CP_UTF8, 0, part.data(), static_cast<int>(part.size()),
                                           wide.data(), static_cast<int>(wide.size()));
    payload.Raw(wide.data(), length * sizeof(wchar_t));
  }
  payload.Add(wchar_t{0});
  SetLastError(error_before);
}

using ScriptPayload = Packer<2 * kLongestText + 64>;

void WriteSource(const EVENT_DESCRIPTOR& event, const tracelode_source& source) {
  ScriptPayload payload;
  payload.Add(source.id);
  payload.Add(kScriptContext);
  payload.Add(uint32_t{0});  // Flags.
  AddWideText(source.url, payload);
  WriteEvent(Provider::kJScript, event, {DataOf(payload.data(), payload.size())});
}

void WriteMethod(const EVENT_DESCRIPTOR& event, const tracelode_code& code) {
  // The manifest has no place for kind and tier, and gives these bits no meaning.
  constexpr unsigned kHasKindAndTier = 0x8000;
  enum RangeId : uint16_t { kInterpreted = 1, kCompiled = 2 };
  ScriptPayload payload;
  payload.Add(kScriptContext);
  payload.Add(code.start);
  payload.Add<uint64_t>(code.size);
  payload.Add(uint32_t{0});  // Method id.
  payload.Add(
      static_cast<uint16_t>(kHasKindAndTier | (code.kind & 7) << 12 | (code.tier & 15) << 8));
  payload.Add(code.tier == TRACELODE_INTERPRETER ? kInterpreted : kCompiled);
  payload.Add<uint64_t>(code.source != nullptr ? code.source->id : 0);
  payload.Add(code.line);
  payload.Add(code.column);
  AddWideText(code.name, payload);
  WriteEvent(Provider::kJScript, event, {DataOf(payload.data(), payload.size())});
}

EVENT_DESCRIPTOR ListedAs(EVENT_DESCRIPTOR EventPair::*which) {
  if (CurrentRundown() == Rundown::kAtEnd) return kListedAtEnd.*which;
  EVENT_DESCRIPTOR event = kListedAtStart.*which;
  // The session that asked might not get it otherwise.
  if (CurrentRundown() == Rundown::kOnRequest) event.Keyword = kRuntimeKeyword;
  return event;
}

}  // namespace

extern "C" void tracelode_source_load(const tracelode_source* source) {
  if (TRACELODE_IS_ON(TRACELODE_CODE)) WriteSource(kLoad.source, *source);
}

extern "C" void tracelode_source_unload(const tracelode_source* source) {
  if (TRACELODE_IS_ON(TRACELODE_CODE)) WriteSource(kUnload.source, *source);
}

extern "C" void tracelode_code_load(const tracelode_code* code) {
  if (TRACELODE_IS_ON(TRACELODE_CODE)) WriteMethod(kLoad.method, *code);
}

extern "C" void tracelode_code_unload(const tracelode_code* code) {
  if (TRACELODE_IS_ON(TRACELODE_CODE)) WriteMethod(kUnload.method, *code);
}

extern "C" void tracelode_list_source(const tracelode_source* source) {
  if (CurrentRundown() != Rundown::kNone) WriteSource(ListedAs(&EventPair::source), *source);
}

extern "C" void tracelode_list_code(const tracelode_code* code) {
  if (CurrentRundown() != Rundown::kNone) WriteMethod(ListedAs(&EventPair::method), *code);
}

}  // namespace tracelode::instrument
