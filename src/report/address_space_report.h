#pragma once

#include <span>
#include <string>

#include "analysis/memory/address_space.h"
#include "base/io/output.h"
#include "report/page.h"

namespace tracelode {

// `limit` is the most rows of each list. The text details only the first process.
void PrintAddressSpaces(const Trace& trace, std::span<const SpaceView> views, size_t limit,
                        Page& page);

// The keys are a contract with scripts; docs/reference/json.md describes them.
void WriteAddressSpaceJson(const Trace& trace, std::span<const SpaceView> views, size_t limit,
                           Output& out);

}  // namespace tracelode
