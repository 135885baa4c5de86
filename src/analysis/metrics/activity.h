#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "trace/model/trace.h"

namespace tracelode {

// The kinds and tiers of code, merged until colours can tell them apart.
enum class Activity : uint8_t {
  kOther,
  kScript,  // Interpreted, or of a tier that is unknown or merged.
  kBaselineScript,
  kOptimisedScript,
  kEngine,
  kWasm,
  kManaged,
  kNative,
  kKernel,
};
constexpr size_t kActivityCount = static_cast<size_t>(Activity::kKernel) + 1;

Activity ActivityOf(CodeKind kind, Tier tier = Tier::kUnknown);
// Of the innermost frame.
Activity ActivityOf(const Trace& trace, StackIndex stack);

std::string_view NameOf(Activity activity);

// The time that a sample covers on a time line. It is a guess if the trace gives no period.
inline TimeNs ShownPeriod(TimeNs period_ns) {
  constexpr TimeNs kUsualPeriod = 1'000'000;
  return period_ns == 0 ? kUsualPeriod : period_ns;
}

}  // namespace tracelode
