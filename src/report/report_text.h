#pragma once

#include <cstddef>

#include "analysis/metrics/wakers.h"
#include "analysis/stacks/call_tree.h"
#include "analysis/stacks/flat_profile.h"
#include "report/page.h"
#include "report/report.h"

namespace tracelode {

void PrintFlatReport(const Profile& profile, const FlatProfile& flat, Page& page);

void PrintTreeReport(const Trace& trace, const Profile& profile, const Functions& functions,
                     const CallTree& tree, ReportView view, Page& page);

void PrintWakerReport(const Trace& trace, const Functions& functions, const Wakers& wakers,
                      size_t limit, Page& page);

}  // namespace tracelode
