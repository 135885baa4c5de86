#pragma once

#include "record/linux/loop/live_recording.h"

// Begins to record processes that are running, and describes them from /proc. The first two throw
// an Error.
namespace tracelode::record {

// With the children that it has and will have. Returns the pid, which differs if `id` is a
// thread's.
OsId AttachToProcess(OsId id, bool has_waits, LiveRecording& recording);
void AttachToMachine(bool has_waits, LiveRecording& recording);
// For one of a command's processes that the kernel has not followed, and its children. Returns
// false while that is refused.
bool RejoinProcess(OsId pid, bool has_waits, LiveRecording& recording);

}  // namespace tracelode::record
