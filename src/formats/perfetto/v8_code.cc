// The field numbers are those of Perfetto's protos/perfetto/trace/chrome/v8.proto.
#include "formats/perfetto/v8_code.h"

#include <array>

#include "base/text/text.h"
#include "base/text/utf8.h"

namespace tracelode::perfetto {
namespace {

enum CodePacket : uint32_t {
  kJavaScriptCode = 99,
  kInternalCode = 100,
  kWasmCode = 101,
  kRegExpCode = 102,
  kCodeMove = 103,
};

// Three fields in a row hold the text in Latin-1, or in UTF-16 of either byte order.
std::string TextIn(const Message& string, uint32_t first_field) {
  std::string text;
  for (const uint8_t character : string.BytesOf(first_field)) AppendUtf8(character, text);
  text += Utf16ToUtf8(string.BytesOf(first_field + 1));
  const Bytes big_endian = string.BytesOf(first_field + 2);
  std::vector<uint8_t> swapped(big_endian.size() / 2 * 2);
  for (size_t i = 0; i < swapped.size(); ++i) swapped[i] = big_endian[i ^ 1];
  return text + Utf16ToUtf8(swapped);
}

// Returns the number of the script's first line, given the line of a position in UTF-16 units.
uint32_t FirstLineOf(std::string_view script, uint64_t position, uint32_t line) {
  for (uint64_t units = 0; units < position && !script.empty() && line > 1;) {
    const char32_t character = TakeUtf8(script);
    units += character > 0xFFFF ? 2 : 1;
    if (character == '\n') --line;
  }
  return line;
}

// The size follows the start.
AddressRange AddressesIn(const Message& code, uint32_t start_field) {
  return AddressRange::OfSize(code.Number(start_field), code.Number(start_field + 1));
}

// These return false for an impossible size.
bool AddCode(AddressRange addresses, TimeNs time, const JitName& name, LiveCodeResolver& names) {
  return names.Add({.addresses = addresses, .earliest = time, .latest = time, .name = name});
}

OutsideCode InternalCode(const Message& code) {
  enum Field : uint32_t { kName = 3, kType = 4, kStart = 6 };
  enum Type : uint64_t { kBytecodeHandler = 1, kBuiltin = 3 };
  CodeKind kind = CodeKind::kStub;
  if (code.Number(kType) == kBytecodeHandler) kind = CodeKind::kBytecodeHandler;
  if (code.Number(kType) == kBuiltin) kind = CodeKind::kBuiltin;
  return {.addresses = AddressesIn(code, kStart),
          .function = NarrowToUtf8(code.BytesOf(kName)),
          .kind = kind};
}

bool ReadRegExp(const Message& code, TimeNs time, LiveCodeResolver& names) {
  enum Field : uint32_t { kPattern = 3, kStart = 4 };
  // The listing of code that was there already has no patterns.
  const std::string pattern = code.Has(kPattern) ? TextIn(code.Part(kPattern), 1) : "(unknown)";
  return AddCode(AddressesIn(code, kStart), time, {.function = pattern, .kind = CodeKind::kRegExp},
                 names);
}

}  // namespace

MessageWriter V8SourceConfig(bool wants_script_texts) {
  enum Field : uint32_t { kName = 1, kV8Config = 127, kLogScriptSources = 1 };
  return MessageWriter()
      .Add(kName, kV8DataSource)
      .Add(kV8Config, MessageWriter().Add(kLogScriptSources, wants_script_texts ? 1 : 0));
}

void V8Sequence::Intern(const Message& interned) {
  enum Table : uint32_t {
    kNames = 31,
    kFunctions = 32,
    kScripts = 33,
    kWasmScripts = 34,
    kIsolates = 35
  };
  constexpr uint32_t kId = 1;
  for (const Message& name : interned.Parts(kNames)) {
    std::string_view text = function_names_[name.Number(kId)] = TextIn(name, 2);
    if (TakePrefix(text, kIsolateTagPrefix)) tagged_isolate_ = text;
  }
  for (const Message& message : interned.Parts(kScripts)) {
    enum Field : uint32_t { kName = 4, kSource = 5 };
    Script& script = scripts_[message.Number(kId)] = {TextIn(message.Part(kName), 1)};
    std::string text = TextIn(message.Part(kSource), 1);
    if (!text.empty() && text.size() <= ProgramText::kLargestSource)
      script.source = std::make_shared<ReportedScript>(ReportedScript{std::move(text)});
  }
  for (const Message& message : interned.Parts(kFunctions)) {
    enum Field : uint32_t { kName = 2, kScript = 3, kPosition = 6, kLine = 7, kColumn = 8 };
    const Function& function =
        functions_[message.Number(kId)] = {message.Number(kName), message.Number(kScript),
                                           static_cast<uint32_t>(message.Number(kLine)),
                                           static_cast<uint32_t>(message.Number(kColumn))};
    const auto script = scripts_.find(function.script);
    ReportedScript* source = script == scripts_.end() ? nullptr : script->second.source.get();
    if (source != nullptr && source->first_line == 0)
      source->first_line = FirstLineOf(source->text, message.Number(kPosition), function.line);
  }
  for (const Message& script : interned.Parts(kWasmScripts)) {
    constexpr uint32_t kUrl = 3;
    wasm_scripts_[script.Number(kId)] = NarrowToUtf8(script.BytesOf(kUrl));
  }
  for (const Message& isolate : interned.Parts(kIsolates)) {
    enum Field : uint32_t { kPid = 2, kCodeRange = 4 };
    pids_[isolate.Number(kId)] = static_cast<uint32_t>(isolate.Number(kPid));
    code_ranges_[isolate.Number(kId)] = AddressesIn(isolate.Part(kCodeRange), 1);
  }
}

bool V8Sequence::Read(const Message& packet, TimeNs time, LiveCodeResolver& names,
                      std::vector<CodeMove>& moves) const {
  if (packet.Has(kJavaScriptCode)) return ReadJavaScript(packet.Part(kJavaScriptCode), time, names);
  if (const std::optional<OutsideCode> code = OutsideIn(packet))
    return AddCode(code->addresses, time, code->Name(), names);
  if (packet.Has(kRegExpCode)) return ReadRegExp(packet.Part(kRegExpCode), time, names);
  if (packet.Has(kCodeMove)) {
    enum Field : uint32_t { kFrom = 3, kTo = 4 };
    const Message move = packet.Part(kCodeMove);
    moves.push_back({time, move.Number(kFrom), AddressesIn(move, kTo)});
  }
  return true;
}

void V8Sequence::SetDefaults(const Message& defaults) {
  constexpr uint32_t kCodeDefaults = 99;
  constexpr uint32_t kTid = 1;
  tid_ = static_cast<int32_t>(defaults.Part(kCodeDefaults).Number(kTid));
}

std::optional<IsolateTag> V8Sequence::TakeIsolateTag() {
  if (tagged_isolate_.empty()) return std::nullopt;
  return IsolateTag{std::exchange(tagged_isolate_, {}), tid_};
}

bool V8Sequence::ReadJavaScript(const Message& code, TimeNs time, LiveCodeResolver& names) const {
  enum Field : uint32_t { kIsolate = 1, kFunction = 3, kTier = 4, kStart = 5 };
  constexpr auto kTiers = std::to_array({Tier::kUnknown, Tier::kInterpreter, Tier::kBaseline,
                                         Tier::kMaglev, Tier::kTurbofan, Tier::kTurbofan});
  const AddressRange addresses = AddressesIn(code, kStart);
  // Bytecode is reported too, but lies in the heap and is never in a stack.
  if (const auto range = code_ranges_.find(code.Number(kIsolate)); range != code_ranges_.end()) {
    const AddressRange& all = range->second;
    if (!all.empty() && (addresses.begin < all.begin || addresses.begin >= all.end)) return true;
  }

  const auto function = functions_.find(code.Number(kFunction));
  const bool is_known = function != functions_.end();
  // It must still cover the code that it has replaced.
  JitName name = {.function = "[lost]",
                  .tier = kTiers[code.Number(kTier) < kTiers.size() ? code.Number(kTier) : 0]};
  std::shared_ptr<ReportedScript> source;
  if (is_known) {
    const auto text = function_names_.find(function->second.name);
    const auto script = scripts_.find(function->second.script);
    if (text != function_names_.end())
      name.function = text->second.empty() ? kAnonymousFunction : text->second;
    if (script != scripts_.end()) {
      name.url = script->second.url;
      source = script->second.source;
    }
    name.line = function->second.line;
    name.column = function->second.column;
  }
  return names.Add({.addresses = addresses,
                    .earliest = time,
                    .latest = time,
                    .name = name,
                    .script = source}) &&
         is_known;
}

std::optional<OutsideCode> V8Sequence::OutsideIn(const Message& packet) const {
  constexpr uint32_t kIsolate = 1;
  const bool is_wasm = packet.Has(kWasmCode);
  if (!is_wasm && !packet.Has(kInternalCode)) return std::nullopt;
  const Message message = packet.Part(is_wasm ? kWasmCode : kInternalCode);
  OutsideCode code = is_wasm ? WasmCode(message) : InternalCode(message);
  if (const auto pid = pids_.find(message.Number(kIsolate)); pid != pids_.end())
    code.pid = pid->second;
  return code;
}

OutsideCode V8Sequence::WasmCode(const Message& code) const {
  enum Field : uint32_t { kScript = 3, kName = 4, kTier = 5, kStart = 7 };
  OutsideCode wasm = {.addresses = AddressesIn(code, kStart),
                      .function = NarrowToUtf8(code.BytesOf(kName))};
  if (const auto url = wasm_scripts_.find(code.Number(kScript)); url != wasm_scripts_.end()) {
    wasm.url = url->second;
  }
  if (code.Number(kTier) != 0)
    wasm.tier = code.Number(kTier) == 1 ? Tier::kLiftoff : Tier::kTurbofan;
  return wasm;
}

}  // namespace tracelode::perfetto
