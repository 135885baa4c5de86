#pragma once

#include "compare/comparison.h"
#include "viewer/site.h"

namespace tracelode::viewer {

// The comparison must outlive it.
Site ServeComparison(const Comparison& comparison, uint16_t port);

}  // namespace tracelode::viewer
