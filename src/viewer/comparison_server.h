#pragma once

#include "compare/comparison.h"
#include "viewer/page_server.h"

namespace tracelode::viewer {

// The comparison must outlive it.
PageServer ServeComparison(const Comparison& comparison, uint16_t port);

}  // namespace tracelode::viewer
