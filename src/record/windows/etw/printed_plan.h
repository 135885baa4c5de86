#pragma once

#include <string>

#include "record/request.h"

namespace tracelode::record {

// The same recording with Microsoft's tools, on any system. They throw a UsageError.
std::string XperfCommands(const RecordRequest& request);
std::string WprProfile(const RecordRequest& request);

}  // namespace tracelode::record
