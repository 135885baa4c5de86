#pragma once

#include <cstddef>

#include "analysis/call_tree.h"
#include "analysis/flat_profile.h"
#include "analysis/wakers.h"
#include "report/page.h"
#include "report/report.h"

namespace tracelode {

// The line under a list that was cut short, if it was.
void PrintOmitted(size_t count, std::string_view noun, Page& page);

// "first ← second ← …". Wake-ups and page faults all end in the same few kernel functions, so those
// are skipped if there are others.
std::string DescribeInnermostCode(const Functions& functions, StackIndex stack);

void PrintFlatReport(const Profile& profile, const FlatProfile& flat, Page& page);

void PrintTreeReport(const Trace& trace, const Profile& profile, const Functions& functions,
                     const CallTree& tree, ReportView view, Page& page);

void PrintWakerReport(const Trace& trace, const Functions& functions, const Wakers& wakers,
                      size_t limit, Page& page);

}  // namespace tracelode
