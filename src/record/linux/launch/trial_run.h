#pragma once

#include <optional>
#include <string>

#include "record/linux/launch/account.h"
#include "record/runtimes/launch.h"

namespace tracelode::record {

// Runs a program briefly, to learn what it can do. Returns the start of its output, or nothing if
// it fails or takes more than a few seconds.
std::optional<std::string> TrialRun(Launch launch, const std::optional<Account>& user);

}  // namespace tracelode::record
