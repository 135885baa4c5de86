#pragma once

#include <span>

#include "formats/etl/importers/system_events.h"

// What the user saw and did: Win32k's focus and input delays, UIforETW's marks, input and readings,
// and the marks of xperf -m. Which key was pressed is never read.
namespace tracelode::etl {

// For a provider's record.
bool IsDesktopEvent(const Record& record);

void ImportDesktopEvents(std::span<const KeptRecord> records, SystemEvents& events);

}  // namespace tracelode::etl
