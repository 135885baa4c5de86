#pragma once

#include <cstddef>

#include "analysis/metrics/wakers.h"
#include "analysis/stacks/call_tree.h"
#include "analysis/stacks/flat_profile.h"
#include "report/page.h"
#include "report/report.h"

namespace tracelode {

void PrintFlatReport(const Profile& profile, const Functions& functions, const FlatReport& report,
                     Page& page);

// A browser's time by label, then its scripts, and last its other code with the unnamed merged.
void PrintBrowserReport(const Profile& profile, const Breakdown& labels, const FlatProfile& scripts,
                        const FlatProfile& others, size_t most_labels, Page& page);

void PrintBreakdownReport(const Profile& profile, const Breakdown& rows, Basis basis, size_t limit,
                          Page& page);

void PrintTreeReport(const Trace& trace, const Profile& profile, const Functions& functions,
                     const CallTree& tree, ReportView view, Page& page);

void PrintWakerReport(const Trace& trace, const Functions& functions, const Wakers& wakers,
                      size_t limit, Page& page);

}  // namespace tracelode
