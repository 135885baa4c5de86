#pragma once

#include <filesystem>
#include <optional>

#include "record/linux/probe/call_ring_reader.h"
#include "record/runtimes/launch.h"

namespace tracelode::record {

// Of the libraries that go into recorded programs.
std::filesystem::path LibraryFolder();

bool IsCallProbeInstalled();
// A process that cannot gets a complaint from the dynamic linker.
bool MayAnyoneLoadCallProbe();

// Has the command and its children load the call probe. By itself, that only guards Node.
void PreloadCallProbe(Launch& launch);
// Gives the probe a ring to report to. Nothing if none can be made.
std::optional<CallRingReader> TimeCalls(Launch& launch);

}  // namespace tracelode::record
