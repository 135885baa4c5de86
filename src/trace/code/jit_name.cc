#include "trace/code/jit_name.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "base/text/text.h"
#include "base/text/units.h"

namespace tracelode {
namespace {

// How the text after a prefix is written.
enum class Syntax {
  kPlain,           // A name and nothing else.
  kV8,              // "*name url:line:column", where the first mark gives the tier.
  kSpiderMonkey,    // "name (url:line:column)"
  kJavaScriptCore,  // "name#hash"
  kPython,          // "name:file"
};

struct Prefix {
  std::string_view text;
  Syntax syntax;
  CodeKind kind;
  Tier tier = Tier::kUnknown;
};

constexpr auto kPrefixes = std::to_array<Prefix>({
    // V8
    {"JS:", Syntax::kV8, CodeKind::kJavaScript},
    {"LazyCompile:", Syntax::kV8, CodeKind::kJavaScript},
    {"Function:", Syntax::kV8, CodeKind::kJavaScript},
    {"Script:", Syntax::kV8, CodeKind::kJavaScript},
    {"Eval:", Syntax::kV8, CodeKind::kJavaScript},
    {"InterpretedFunction:", Syntax::kV8, CodeKind::kJavaScript, Tier::kInterpreter},
    {"Builtin:", Syntax::kPlain, CodeKind::kBuiltin},
    {"BytecodeHandler:", Syntax::kPlain, CodeKind::kBytecodeHandler},
    {"RegExp:", Syntax::kPlain, CodeKind::kRegExp},
    {"RegExp.< src: ", Syntax::kPlain, CodeKind::kRegExp},
    {"RegExp.> src: ", Syntax::kPlain, CodeKind::kRegExp},
    {"Stub:", Syntax::kPlain, CodeKind::kStub},
    {"Handler:", Syntax::kPlain, CodeKind::kStub},
    // SpiderMonkey
    {"Interpreter: ", Syntax::kSpiderMonkey, CodeKind::kJavaScript, Tier::kInterpreter},
    {"BaselineInterpreter: ", Syntax::kSpiderMonkey, CodeKind::kJavaScript,
     Tier::kBaselineInterpreter},
    {"Baseline: ", Syntax::kSpiderMonkey, CodeKind::kJavaScript, Tier::kBaseline},
    {"Ion: ", Syntax::kSpiderMonkey, CodeKind::kJavaScript, Tier::kIon},
    {"Wasm: ", Syntax::kSpiderMonkey, CodeKind::kWasm},
    {"BlinterpOp: ", Syntax::kPlain, CodeKind::kBytecodeHandler},
    // JavaScriptCore. The last is for all else that it generates.
    {"JSC-Baseline: ", Syntax::kJavaScriptCore, CodeKind::kJavaScript, Tier::kBaseline},
    {"JSC-DFG: ", Syntax::kJavaScriptCore, CodeKind::kJavaScript, Tier::kDfg},
    {"JSC-FTL: ", Syntax::kJavaScriptCore, CodeKind::kJavaScript, Tier::kFtl},
    {"JSC-WasmBBQ: ", Syntax::kPlain, CodeKind::kWasm, Tier::kBaseline},
    {"JSC-WasmOMG: ", Syntax::kPlain, CodeKind::kWasm, Tier::kOptimized},
    {"JSC-YarrJIT: ", Syntax::kPlain, CodeKind::kRegExp},
    {"JSC-", Syntax::kPlain, CodeKind::kStub},
    // CPython
    {"py::", Syntax::kPython, CodeKind::kPython, Tier::kInterpreter},
});

// SpiderMonkey's glue keeps its prefix: "GetProp" alone would not say which stub is meant.
constexpr auto kStubPrefixes =
    std::to_array<std::string_view>({"BaselineIC: ", "BaselineICFallback: ", "IonIC: ",
                                     "VMWrapper: ", "Trampoline: ", "WasmTrampoline: "});

struct TierMark {
  std::string_view text;
  Tier tier;
};

constexpr auto kTierMarks = std::to_array<TierMark>({
    {"~", Tier::kInterpreter},
    {"^", Tier::kBaseline},
    {"+", Tier::kMaglev},
    {"*", Tier::kTurbofan},
    // Compiled for entry in the middle of a loop.
    {"o+", Tier::kMaglev},
    {"o*", Tier::kTurbofan},
});

constexpr auto kWasmSuffixes =
    std::to_array<TierMark>({{"-liftoff", Tier::kLiftoff}, {"-turbofan", Tier::kTurbofan}});

// Removes a final `separator` and number.
std::optional<uint32_t> TakeFinalNumber(std::string_view& text, char separator) {
  const size_t position = text.rfind(separator);
  if (position == std::string_view::npos) return std::nullopt;
  const std::optional<uint64_t> number = ParseDecimal(text.substr(position + 1));
  if (!number || *number > UINT32_MAX) return std::nullopt;
  text = text.substr(0, position);
  return static_cast<uint32_t>(*number);
}

// Removes a final ":line" or ":line:column".
bool TakeLineAndColumn(std::string_view& text, JitName& name) {
  const std::optional<uint32_t> last = TakeFinalNumber(text, ':');
  if (!last) return false;
  const std::optional<uint32_t> before_last = TakeFinalNumber(text, ':');
  name.line = before_last.value_or(*last);
  name.column = before_last ? *last : 0;
  return true;
}

bool TakeTierMark(std::string_view& text, JitName& name) {
  for (const TierMark& mark : kTierMarks) {
    if (!TakePrefix(text, mark.text)) continue;
    name.tier = mark.tier;
    TakePrefix(text, "'");  // Specialised to one closure, but the same function.
    return true;
  }
  return false;
}

// "name-index-liftoff"
bool ParseV8Wasm(std::string_view text, JitName& name) {
  for (const TierMark& suffix : kWasmSuffixes) {
    if (!text.ends_with(suffix.text)) continue;
    text.remove_suffix(suffix.text.size());
    if (!TakeFinalNumber(text, '-')) return false;
    name = {.function = text, .kind = CodeKind::kWasm, .tier = suffix.tier};
    return true;
  }
  return false;
}

// Both a name ("get size") and a path can hold spaces. Without the URL to go by, it starts at
// the first word that has a slash or colon.
size_t FindSpaceBeforeUrl(std::string_view text, std::string_view known_url) {
  if (!known_url.empty() && text.size() > known_url.size() && text.ends_with(known_url)) {
    const size_t space = text.size() - known_url.size() - 1;
    if (text[space] == ' ') return space;
  }
  const size_t first_space = text.find(' ');
  if (first_space == std::string_view::npos) return first_space;
  return text.rfind(' ', text.find_first_of("/\\:", first_space));
}

void ParseV8Location(std::string_view text, std::string_view known_url, JitName& name) {
  name.function = text;
  JitName located = name;
  if (!TakeLineAndColumn(text, located)) return;
  const size_t space = FindSpaceBeforeUrl(text, known_url);
  if (space == std::string_view::npos) return;
  name = located;
  name.function = text.substr(0, space);
  name.url = text.substr(space + 1);
}

void ParseSpiderMonkeyLocation(std::string_view text, JitName& name) {
  name.function = text;
  const size_t open = text.find(" (");
  if (open != std::string_view::npos && text.ends_with(')')) {
    std::string_view location = text.substr(open + 2, text.size() - open - 3);
    if (TakeLineAndColumn(location, name)) {
      name.function = text.substr(0, open);
      name.url = location;
    }
  } else if (TakeLineAndColumn(text, name)) {
    name.function = {};
    name.url = text;
  }
  if (name.function == "*") name.function = {};
}

// The hash of its source takes the script's place, and keeps functions of one name apart.
void ParseJavaScriptCoreFunction(std::string_view text, JitName& name) {
  const size_t hash = std::min(text.rfind('#'), text.size());
  name.function = text.substr(0, hash);
  name.url = text.substr(hash);
}

JitName ParseText(std::string_view text, const JitName& known) {
  for (const std::string_view prefix : kStubPrefixes) {
    if (text.starts_with(prefix)) return {.function = text, .kind = CodeKind::kStub};
  }
  JitName name = {.function = text, .kind = known.kind};
  for (const Prefix& prefix : kPrefixes) {
    if (!TakePrefix(text, prefix.text)) continue;
    name = {.function = text, .kind = prefix.kind, .tier = prefix.tier};
    if (prefix.syntax == Syntax::kSpiderMonkey) ParseSpiderMonkeyLocation(text, name);
    if (prefix.syntax == Syntax::kJavaScriptCore) ParseJavaScriptCoreFunction(text, name);
    if (prefix.syntax == Syntax::kPython) {
      name.function = TakeUntil(text, ':');
      name.url = text;
    }
    if (prefix.syntax == Syntax::kV8 && (TakeTierMark(text, name) || !ParseV8Wasm(text, name))) {
      ParseV8Location(text, known.url, name);
    }
    return name;
  }
  // A mark on its own is a method named after an operator.
  if (text.size() > 1 && TakeTierMark(text, name)) {
    name.kind = CodeKind::kJavaScript;
    ParseV8Location(text, known.url, name);
  } else {
    ParseV8Wasm(text, name);
  }
  return name;
}

}  // namespace

JitName ParseSpiderMonkeyFunction(std::string_view text) {
  JitName name;
  ParseSpiderMonkeyLocation(text, name);
  return name;
}

JitName ParseJitName(std::string_view text, const JitName& known) {
  JitName name = ParseText(text, known);
  if (name.function.empty()) name.function = kAnonymousFunction;
  if (!known.url.empty()) name.url = known.url;
  if (known.line != 0) {
    if (known.column != 0 || known.line != name.line) name.column = known.column;
    name.line = known.line;
  }
  return name;
}

BuiltinName BuiltinOfSymbol(std::string_view symbol) {
  constexpr std::string_view kHandler = "Handler";
  if (!TakePrefix(symbol, "Builtins_")) return {};
  if (!symbol.ends_with(kHandler)) return {std::string(symbol)};
  symbol.remove_suffix(kHandler.size());
  // A bytecode has a handler for each width of its operands.
  for (const std::string_view width : {"ExtraWide", "Wide"}) {
    if (!symbol.ends_with(width)) continue;
    if (symbol == width) break;
    symbol.remove_suffix(width.size());
    return {std::string(symbol).append(".").append(width), CodeKind::kBytecodeHandler};
  }
  return {std::string(symbol), CodeKind::kBytecodeHandler};
}

}  // namespace tracelode
