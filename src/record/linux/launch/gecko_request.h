#pragma once

#include "trace/model/trace.h"

namespace tracelode::record {

// Firefox saves its profile when it quits or is asked to, but not when a signal ends it. Returns
// false, and does nothing, unless `pid` is a parent process that is ready to be asked.
bool AskForGeckoProfile(OsId pid);

}  // namespace tracelode::record
