#pragma once

#include <string>
#include <string_view>

namespace tracelode::test {

// A simple, greedy compressor for [MS-XCA] "plain LZ77".
std::string CompressXpress(std::string_view data);

}  // namespace tracelode::test
