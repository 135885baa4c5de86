#pragma once

#include <string_view>

// The names that engines and Tracelode itself give, and which so tell nothing about a user.
namespace tracelode {

bool IsEngineThreadName(std::string_view name);
bool IsEngineHeapName(std::string_view name);
bool IsOwnCounterName(std::string_view name);

}  // namespace tracelode
