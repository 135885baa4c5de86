#pragma once

#include "base/io/inputs.h"
#include "base/io/progress.h"
#include "trace/model/trace.h"

// Reads Tracelode's own trace files. docs/internals/tlode.md specifies them.
namespace tracelode::tlode {

bool StartsLikeTlode(Bytes head);

// Into a trace that holds no events yet. Throws an Error if nothing of the file can be used.
void ReadTlode(const Input& input, Trace& trace, Progress& progress);

// Whether the trace holds all that its file does, so that it can take the file's place.
bool WasReadWhole(const Trace& trace);

}  // namespace tracelode::tlode
