#pragma once

#include <string>

#include "large_trace.h"
#include "measure.h"
#include "workload_run.h"

// Each case makes its input, races Tracelode against a peer, prints the result, and throws unless
// Tracelode's answer was right. MeasureRecording() has no known answer, and reports quality
// instead.
namespace tracelode::bench {

// 'tracelode report' against md5sum.
void MeasureReport(const std::string& name, TraceShape shape, const Settings& settings);

// 'tracelode report' on a .tlode file, against the same on the .etl file that it was saved from.
void MeasureSavedTrace(const Settings& settings);

// Opening a 50 MB .cpuprofile, against md5sum and the baseline.
void MeasureCpuProfile(const Settings& settings);

// 'tracelode report' on a 100 MB trace of Chromium's, against DevTools' trace engine.
void MeasureDevToolsTrace(const Settings& settings);

// 'tracelode objects' on a 230 MB heap snapshot and on linked lists, against md5sum.
void MeasureHeapGraph(const Settings& settings);
// Its retained sizes against DevTools', on snapshots from Node and Chromium.
void CompareRetainedSizes(const Settings& settings);

// 'tracelode symbolize' against llvm-symbolizer. Without a compiler, the program is for Windows.
void MeasureNaming(const std::string& name, const std::string& elf_compiler,
                   const Settings& settings);

// How soon 'tracelode view' answers for a new selection, beside the time that it takes to load.
void MeasureViewer(const Settings& settings);

// The cost of 'tracelode record --heap', beside heaptrack.
void MeasureHeap(const Settings& settings);

// What --heap adds to the CPU time of a recording of Speedometer in Firefox.
void MeasureFirefoxHeap(const Settings& settings);

// The cost of a call under 'tracelode record --vm', and how 'address-space' scales.
void MeasureVirtualMemory(const Settings& settings);

// The recorder's memory over ten minutes of a busy Chromium, with --heap and --vm.
void MeasureEndurance(const Settings& settings);

// What a browser's own events cost its Speedometer score, and how much they explain.
void MeasureEngineEvents(const std::string& browser, const Settings& settings);

// What a recording adds to the C library's calls, to a switch and to an exec.
void MeasureCalls(const Settings& settings);

// The cost of a marker of tracelode.h, off and on, beside an empty call.
void MeasureMarkers(const Settings& settings);

// 'tracelode record' beside perf and samply, and 'report' on perf's files against 'samply import'.
void MeasureRecording(const std::string& name, const Workload& workload, const Settings& settings);

}  // namespace tracelode::bench
