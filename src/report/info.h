#pragma once

#include "analysis/summary.h"
#include "base/io/output.h"
#include "report/page.h"
#include "trace/model/trace.h"

namespace tracelode {

// The long listings, which are left out unless asked for.
struct InfoListings {
  bool all_rows = false;
  bool threads = false;
  bool modules = false;
  bool markers = false;
};

void PrintInfo(const Trace& trace, const Summary& summary, const InfoListings& listings,
               Page& page);

// Has every listing; the single markers only if `listings` asks. The keys are a contract;
// docs/reference/json.md describes them.
void WriteInfoJson(const Trace& trace, const Summary& summary, const InfoListings& listings,
                   Output& out);

}  // namespace tracelode
