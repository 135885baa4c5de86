#pragma once

#include <optional>

#include "record/linux/call_ring_reader.h"
#include "record/runtimes/launch.h"

namespace tracelode::record {

// Has the command and its children preload the call probe, and returns the ring that they report
// to. Nothing if the probe is not installed.
std::optional<CallRingReader> PreloadCallProbe(Launch& launch);

bool IsCallProbeInstalled();

}  // namespace tracelode::record
