#pragma once

#include <cstddef>

#include "analysis/metrics/wakers.h"
#include "analysis/stacks/call_tree.h"
#include "analysis/stacks/flat_profile.h"
#include "base/io/output.h"
#include "report/report.h"

// The keys are a contract with scripts; docs/reference/json.md describes them.
namespace tracelode {

void WriteFlatJson(const Trace& trace, const Profile& profile, const Functions& functions,
                   const FlatReport& report, Output& out);

void WriteBreakdownJson(const Trace& trace, const Profile& profile, const Breakdown& rows,
                        Basis basis, Output& out);

void WriteTreeJson(const Trace& trace, const Profile& profile, const Functions& functions,
                   const CallTree& tree, ReportView view, Output& out);

void WriteWakerJson(const Trace& trace, const Functions& functions, const Wakers& wakers,
                    size_t limit, Output& out);

}  // namespace tracelode
