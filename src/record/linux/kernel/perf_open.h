#pragma once

#include <linux/perf_event.h>

#include <vector>

#include "record/linux/os/descriptor.h"
#include "trace/model/trace.h"

namespace tracelode::record {

constexpr OsId kThisProcess = 0;
constexpr OsId kAllProcesses = -1;

Descriptor OpenEvent(perf_event_attr attributes, OsId tid, int cpu);

// An event that counts nothing, and that anyone may open who may open any.
perf_event_attr QuietEvent();

// Whether this process may open it on itself.
bool IsAccepted(const perf_event_attr& attributes);

std::vector<int> OnlineCpus();

}  // namespace tracelode::record
