#pragma once

#include <string>
#include <string_view>

namespace tracelode {

// Safe in HTML and XML, between tags or in a quoted attribute.
std::string MarkupText(std::string_view untrusted);

}  // namespace tracelode
