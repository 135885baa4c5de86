#pragma once

#include <string>

// Small files of other profilers' formats, whose answers are known. They also seed the fuzzers.
namespace tracelode::test {

// A renderer's task of 10 ms. `click` runs for 6 ms, and forces a layout for 3 of them. The
// profile's chunks are out of order, and some events begin before the trace or outlast it.
extern const char* const kChromeTrace;

// Version 70. `main` calls `outer`, which has inlined `inner`, with a weight of 3, and a script
// runs for 1, inside the measure "suite-sync". Then the thread sleeps for 5. Of 100 and 28 bytes,
// the first are freed.
extern const char* const kProcessedProfile;

// A sampled profile in which main;f has 1.5 s, and an evented one in which main has 1 s and
// main;g 2.
extern const char* const kSpeedscopeFile;

extern const char* const kFoldedStacks;

// main calls f, which has inlined g: 3 objects of 300 bytes. main itself has 1 of 50, on the thread
// "worker". The default type is "space".
std::string PprofProfile();

// Thread 8 of process 7 has a Layout of 2 ms inside a task of 5 ms, with a counter "queue" at 4,
// and two samples of Perfetto's sampler at 100 Hz if asked.
std::string PerfettoTrace(bool has_samples);

}  // namespace tracelode::test
