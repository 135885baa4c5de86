#pragma once

#include <optional>
#include <vector>

#include "analysis/memory/counter_curves.h"
#include "analysis/stacks/functions.h"
#include "base/io/output.h"
#include "report/page.h"

namespace tracelode {

struct CounterReport {
  std::vector<CounterCurve> curves;
  std::string_view chosen;  // The name of the counter whose growth is explained.
  std::optional<CounterGrowth> growth;
  size_t limit = SIZE_MAX;  // Of each list.
};

void PrintCounterReport(const Trace& trace, const Functions& functions, const CounterReport& report,
                        Page& page);

// The keys are a contract with scripts; docs/reference/json.md describes them.
void WriteCounterJson(const Trace& trace, const Functions& functions, const CounterReport& report,
                      Output& out);

}  // namespace tracelode
