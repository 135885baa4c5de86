#pragma once

#include <string>
#include <vector>

namespace tracelode::record {

// What V8 expects of a filter of type 0x80000000.
std::string UrlFilterPayload(const std::vector<std::string>& patterns);

// Throws a UsageError unless they are lines that fit such a filter.
void CheckUrlFilters(const std::vector<std::string>& patterns);

}  // namespace tracelode::record
