#pragma once

#include "formats/etl/importers/system_events.h"

namespace tracelode::etl {

// One event of TCP or UDP.
void ImportNetworkEvent(const ReplayedOperation& operation, SystemEvents& events);

}  // namespace tracelode::etl
