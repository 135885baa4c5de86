#pragma once

#include "formats/gecko/gecko_profile.h"
#include "trace/model/trace.h"

// Gecko's memory counter and its sampled JavaScript allocations. `shift` is added to their times.
namespace tracelode::gecko {

void AddHeapCounter(const GeckoProcess& described, ProcessIndex process, TimeNs shift,
                    Trace& trace);
void AddAllocations(const GeckoThread& described, ThreadIndex thread, TimeNs shift, Trace& trace,
                    bool are_sampled = true);

}  // namespace tracelode::gecko
