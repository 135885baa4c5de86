#pragma once

#include <string>
#include <string_view>

// How a script leads to its source map, by ECMA-426.
namespace tracelode {

// The URL in the last sourceMappingURL comment that no code follows. Empty if there is none.
std::string_view MapReferenceIn(std::string_view script);

// What a data: URL holds.
std::string ContentOfDataUrl(std::string_view url);

}  // namespace tracelode
