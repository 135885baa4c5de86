#pragma once

#include <string_view>

namespace tracelode {

extern const std::string_view kVersion;

}  // namespace tracelode
