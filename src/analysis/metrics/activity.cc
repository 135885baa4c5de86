#include "analysis/metrics/activity.h"

#include <array>

namespace tracelode {
namespace {

struct ActivityLook {
  std::string_view name;
  std::string_view colour;
};

// The colours are Paul Tol's "light" scheme, which is made for labelled cells and colour-blind
// readers.
constexpr std::array<ActivityLook, kActivityCount> kActivityLooks = {{
    {"Other", "#dddddd"},
    {"JavaScript", "#eedd88"},
    {"JS baseline", "#bbcc33"},
    {"JS optimised", "#aaaa00"},
    {"JS engine", "#44bb99"},
    {"Wasm", "#ffaabb"},
    {"Managed", "#99ddff"},
    {"Native", "#77aadd"},
    {"Kernel", "#ee8866"},
}};

Activity ScriptActivityOf(Tier tier) {
  if (tier == Tier::kBaseline) return Activity::kBaselineScript;
  const bool is_optimised = tier == Tier::kMaglev || tier == Tier::kTurbofan ||
                            tier == Tier::kIon || tier == Tier::kOptimized;
  return is_optimised ? Activity::kOptimisedScript : Activity::kScript;
}

}  // namespace

Activity ActivityOf(CodeKind kind, Tier tier) {
  switch (kind) {
    case CodeKind::kNative:
      return Activity::kNative;
    case CodeKind::kKernel:
      return Activity::kKernel;
    case CodeKind::kJavaScript:
      return ScriptActivityOf(tier);
    case CodeKind::kBytecodeHandler:
      return Activity::kScript;
    case CodeKind::kWasm:
      return Activity::kWasm;
    case CodeKind::kBuiltin:
    case CodeKind::kRegExp:
    case CodeKind::kStub:
      return Activity::kEngine;
    case CodeKind::kManaged:
      return Activity::kManaged;
    case CodeKind::kLabel:
    case CodeKind::kUnknown:
      break;
  }
  return Activity::kOther;
}

Activity ActivityOf(const Trace& trace, StackIndex stack) {
  if (!stack.valid()) return Activity::kOther;
  const FrameIndex frame = trace.stacks.last(stack);
  return ActivityOf(trace.KindOf(frame), trace.frames[frame].tier());
}

std::string_view NameOf(Activity activity) {
  return kActivityLooks[static_cast<size_t>(activity)].name;
}

std::string_view ColourOf(Activity activity) {
  return kActivityLooks[static_cast<size_t>(activity)].colour;
}

}  // namespace tracelode
