#pragma once

#include <string>
#include <vector>

namespace tracelode {

// The traces in a folder, each one run, in the order of their names. Other files and folders are
// passed over. Throws an Error if there is none. Any other path is the only run.
std::vector<std::string> RunsAt(const std::string& path);

}  // namespace tracelode
