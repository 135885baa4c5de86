#pragma once

#include "base/io/inputs.h"
#include "trace/model/trace.h"

// The processed profiles of the Firefox Profiler's page, of samply and of our own export.
namespace tracelode::gecko {

// For a file that starts like either kind of Firefox's profiles.
bool IsProcessedProfile(const Input& file);

// Throws an Error if it is damaged, or of a version that is not read.
void ReadProcessedProfile(const Input& file, Trace& trace);

}  // namespace tracelode::gecko
