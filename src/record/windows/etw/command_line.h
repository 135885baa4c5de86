#pragma once

#include <string>
#include <vector>

namespace tracelode::record {

// As CreateProcess and the C library read it.
std::string WindowsCommandLine(const std::vector<std::string>& words);

}  // namespace tracelode::record
