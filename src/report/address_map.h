#pragma once

#include "analysis/memory/address_space.h"
#include "report/page.h"

namespace tracelode {

// All of a 32-bit space, and of a 64-bit one the stretches in which most of its regions lie.
void PrintAddressMap(const SpaceView& view, Page& page);

}  // namespace tracelode
