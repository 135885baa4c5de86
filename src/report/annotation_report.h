#pragma once

#include <string>
#include <vector>

#include "analysis/metrics/profile.h"
#include "annotate/assembly_listing.h"
#include "annotate/source_listing.h"
#include "base/json/json_writer.h"
#include "report/page.h"

// What `annotate` prints. The viewer's answers have the same JSON.
namespace tracelode {

// The fields of one object.
void WriteListing(const SourceListing& listing, JsonWriter& json);
void WriteListing(const AssemblyListing& listing, JsonWriter& json);

void PrintListing(const Profile& profile, const FunctionInfo& function,
                  const SourceListing& listing, Page& page);
void PrintListing(const Profile& profile, const FunctionInfo& function,
                  const AssemblyListing& listing, Page& page);

}  // namespace tracelode
