#include "viewer/page_files.h"

#include <array>

namespace tracelode::viewer {

const PageFile* FindPageFile(std::string_view name) {
  static const std::array<PageFile, 3> kFiles = {{
      {
          "",
          "text/html; charset=utf-8",
#include "index.html.inc"
      },
      {
          "main.js",
          "text/javascript; charset=utf-8",
#include "main.js.inc"
      },
      {
          "main.css",
          "text/css; charset=utf-8",
#include "main.css.inc"
      },
  }};
  for (const PageFile& file : kFiles) {
    if (file.name == name) return &file;
  }
  return nullptr;
}

}  // namespace tracelode::viewer
