#pragma once

#include <string>

// What becomes of the file that a recording's output names.
namespace tracelode::record {

// Throws an Error if a recording at `path` would destroy a file that is no trace.
void RequireOnlyTracesAt(const std::string& path);

// Renames a trace at `path` by adding ".old", and returns whether there was one. Throws an Error.
bool SetEarlierTraceAside(const std::string& path);
void RestoreEarlierTrace(const std::string& path);

// The path of the file itself, if `path` is a link.
std::string FileBehind(const std::string& path);

}  // namespace tracelode::record
