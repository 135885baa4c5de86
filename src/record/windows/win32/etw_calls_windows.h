#pragma once

#include <memory>
#include <optional>

#include "record/windows/etw/etw_api.h"

namespace tracelode::record {

std::unique_ptr<EtwApi> MakeWindowsEtw();

struct SessionCounts {
  uint32_t all = 0;
  uint32_t system_loggers = 0;
};

// Of the sessions that this account may see.
std::optional<SessionCounts> CountSessions();

// Whether this process has an administrator's rights.
bool IsElevated();

}  // namespace tracelode::record
