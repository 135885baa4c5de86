#pragma once

#include <string>
#include <vector>

namespace tracelode {

struct RunFiles {
  std::string name;
  std::vector<std::string> paths;  // One recording.
};

// The runs in a folder, in the order of their names: each trace, and each subfolder's traces
// together. Other files are passed over. Throws an Error if there is none. Any other path is the
// only run.
std::vector<RunFiles> RunsAt(const std::string& path);

// Whether other users may not read one of the runs there. What is made from it must be private too.
bool HasPrivateRun(const std::vector<std::string>& paths);

}  // namespace tracelode
