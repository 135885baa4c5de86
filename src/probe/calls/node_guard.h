#pragma once

#include <atomic>
#include <cstdio>

// Keeps the recorder's NODE_OPTIONS from harming a Node that the command starts. Only code inside
// that process can know what it may read and write.
namespace tracelode::probe {

// V8's perf map, once it is open.
extern constinit std::atomic<FILE*> perf_map;
// The stream behind kDiscardedTracesPath, which must never be closed.
extern constinit std::atomic<FILE*> discarded_traces;

// Returns what fopen() should, given that it has made `file`.
FILE* AfterOpening(const char* path, FILE* file);
// Call it for each line of the perf map.
void NoteGeneratedCode();
// For a process whose children will not see the scripts.
void DropNodeScripts();

}  // namespace tracelode::probe
