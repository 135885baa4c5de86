#pragma once

#include <memory>
#include <optional>
#include <string>

#include "record/windows/etw/etw_control.h"
#include "record/windows/etw/plan.h"

namespace tracelode::record {

bool IsTaskInstalled();
// A part of its installation that an ordinary account could change.
std::optional<std::string> UnprotectedTaskPath();

// Has our task record. Throws an Error.
std::unique_ptr<EtwControl> StartThroughTask(const EtwOptions& options);

// Starts any scheduled task, and does not wait for its end. Throws an Error.
void RunScheduledTask(const std::string& name);

}  // namespace tracelode::record
