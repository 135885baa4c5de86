#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "trace/model/code.h"

namespace tracelode {

constexpr std::string_view kAnonymousFunction = "(anonymous)";

// A V8 isolate cannot say which thread it runs on. So the recorder has it run a function whose name
// is this and a tag, and sees which thread reports that code.
constexpr std::string_view kIsolateTagPrefix = "tracelodeIsolate_";

// The function by which node_graph.cjs keeps the main script's variables alive.
constexpr std::string_view kMainScriptHolder = "tracelodeMainScript";

// The parts of a JIT function's name. They are views into the text that was parsed.
struct JitName {
  std::string_view function;
  std::string_view url;
  uint32_t line = 0;
  uint32_t column = 0;
  CodeKind kind = CodeKind::kJavaScript;
  Tier tier = Tier::kUnknown;
};

// Takes apart a name as an engine or Python writes it, such as "JS:*'f /app.js:3:14" or
// "Ion: f (/app.js:3:14)".
//
// `known` holds what the engine said beside the name. Its URL, line and column are preferred, and
// its kind stands unless the name has a prefix that tells another.
JitName ParseJitName(std::string_view text, const JitName& known = {});

// What V8 calls the builtin that its binary has under a symbol such as "Builtins_ArrayPush".
// Without a function if the symbol is no builtin's.
struct BuiltinName {
  std::string function;
  CodeKind kind = CodeKind::kBuiltin;
};
BuiltinName BuiltinOfSymbol(std::string_view symbol);

// Takes apart "f (/app.js:3:14)".
JitName ParseSpiderMonkeyFunction(std::string_view text);

}  // namespace tracelode
