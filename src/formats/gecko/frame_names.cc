#include "formats/gecko/frame_names.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text/units.h"

namespace tracelode::gecko {
namespace {

struct Subcategory {
  std::string_view name;
  CodeKind kind;
  Tier tier = Tier::kUnknown;
};

constexpr auto kSubcategories = std::to_array<Subcategory>({
    {"Interpreter", CodeKind::kJavaScript, Tier::kInterpreter},
    {"JIT (baseline-interpreter)", CodeKind::kJavaScript, Tier::kBaselineInterpreter},
    {"JIT (baseline)", CodeKind::kJavaScript, Tier::kBaseline},
    {"JIT (ion)", CodeKind::kJavaScript, Tier::kIon},
    {"Wasm (baseline)", CodeKind::kWasm, Tier::kBaseline},
    {"Wasm (ion)", CodeKind::kWasm, Tier::kIon},
    {"Wasm (other)", CodeKind::kStub},
    {"Builtin API", CodeKind::kBuiltin},
});

// A script's frames end in its number, as in "f (a.js:1:2)[12]".
std::string_view WithoutSourceNumber(std::string_view location) {
  const size_t open = location.rfind('[');
  const bool has_number = open != std::string_view::npos && location.ends_with(']') &&
                          ParseDecimal(location.substr(open + 1, location.size() - open - 2));
  return has_number ? location.substr(0, open) : location;
}

}  // namespace

JitName NameOfGeckoFrame(std::string_view location, std::string_view subcategory) {
  const auto* known = std::find_if(kSubcategories.begin(), kSubcategories.end(),
                                   [&](const Subcategory& row) { return row.name == subcategory; });
  if (location.ends_with("(in wasm)")) return {.function = location, .kind = CodeKind::kStub};
  // Gecko files this label under the interpreter.
  if (location == "js::RunScript") return {.function = location, .kind = CodeKind::kLabel};
  JitName name = ParseSpiderMonkeyFunction(WithoutSourceNumber(location));
  if (known == kSubcategories.end()) {
    // Older profiles tell a function from a label by its form alone.
    const bool is_function = name.column != 0 && location.find(" (") != std::string_view::npos;
    return is_function ? name : JitName{.function = location, .kind = CodeKind::kLabel};
  }
  if (known->tier == Tier::kUnknown) return {.function = location, .kind = known->kind};

  // The top level of a script has only its URL.
  if (name.url.empty() && name.function.find(":/") != std::string_view::npos) {
    name.url = std::exchange(name.function, {});
  }
  if (name.function.empty()) name.function = kAnonymousFunction;
  name.kind = known->kind;
  name.tier = known->tier;
  return name;
}

bool HasCurrentLine(const JitName& name) {
  return name.kind == CodeKind::kWasm ||
         (name.kind == CodeKind::kJavaScript && name.tier != Tier::kBaseline);
}

}  // namespace tracelode::gecko
