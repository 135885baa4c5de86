#pragma once

#include <string_view>

namespace tracelode::viewer {

// A part of the page, which the build has made from web/.
struct PageFile {
  std::string_view name;
  std::string_view type;
  std::string_view content;
};

// Null if there is none. The page itself has the empty name.
const PageFile* FindPageFile(std::string_view name);

}  // namespace tracelode::viewer
