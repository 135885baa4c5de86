#pragma once

#include "trace/model/problems.h"

namespace tracelode::record {

// The user is told these at once, since the recording may be of no use.
constexpr ProblemKind kHeapNotSeen = {
    "heap_not_seen",
    "Processes whose allocations were not recorded, because no probe reported them",
    "A program that is statically linked, setuid, 32-bit or started without the environment "
    "ignores LD_PRELOAD, and one that has changed its user or its root directory cannot reach the "
    "recorder. Memory counters were still recorded."};
constexpr ProblemKind kOwnMalloc = {
    "own_malloc",
    "Programs whose own allocations were not recorded, because they define malloc themselves",
    "On Linux, the calls of their libraries are recorded, and a block that the program itself "
    "frees stays live. Link the allocator as a shared library, or have it report through "
    "tracelode.h."};
constexpr ProblemKind kNoHeapProfiler = {
    "heap_profiler_missing",
    "Heaps that are not in the trace, because the browser did not report them",
    "Native snapshots need a Chromium that has org.chromium.native_heap_profiler. The js heap "
    "needs the DevTools pipe. Each is first read after a second."};

constexpr ProblemKind kLostJsHeapProfiles = {
    "lost_js_heap_profiles", "Profiles of a JavaScript heap that could not be used",
    "The page or thread ended before the recorder identified it, or Node was not allowed to read "
    "the heap. The js heap lacks those moments, or all of that thread."};

constexpr ProblemKind kLateJsHeaps = {
    "js_heap_late", "Pages and frames that began to load before V8's heap profiler had started",
    "The js heap may lack what their first scripts allocated. Record the URL of such a frame or "
    "popup by itself."};

constexpr ProblemKind kUnreadJsHeaps = {
    "js_heap_unread", "JavaScript heaps that could not be read at the end, or at all",
    "The js heap shows the previous profile, if there was one. The program died first, or stayed "
    "in one call or task: for seconds, or for half a second when a test driver closed a page. Let "
    "it become idle before the end."};

}  // namespace tracelode::record
