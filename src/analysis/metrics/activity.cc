#include "analysis/metrics/activity.h"

#include <array>

namespace tracelode {
namespace {

constexpr std::array<std::string_view, kActivityCount> kActivityNames = {
    "Other", "JavaScript", "JS baseline", "JS optimised", "JS engine",
    "Wasm",  "Managed",    "Native",      "Kernel"};

Activity ScriptActivityOf(Tier tier) {
  if (tier == Tier::kBaseline) return Activity::kBaselineScript;
  const bool is_optimised = tier == Tier::kMaglev || tier == Tier::kTurbofan ||
                            tier == Tier::kIon || tier == Tier::kOptimized || tier == Tier::kDfg ||
                            tier == Tier::kFtl;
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
    case CodeKind::kPython:
    case CodeKind::kJava:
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
  return kActivityNames[static_cast<size_t>(activity)];
}

}  // namespace tracelode
