#include "trace/virtual_memory.h"

#include <array>

namespace tracelode {

std::string_view NameOf(VmAction action) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"map", "unmap", "commit", "decommit", "discard", "check"});
  return kNames[static_cast<size_t>(action)];
}

std::string_view NameOf(VmOrigin origin) {
  constexpr auto kNames = std::to_array<std::string_view>({"call", "unseen", "image", "left-out"});
  return kNames[static_cast<size_t>(origin)];
}

std::string_view NameOf(VmSource source) {
  constexpr auto kNames = std::to_array<std::string_view>({"etw", "tracepoints", "probe"});
  return kNames[static_cast<size_t>(source)];
}

}  // namespace tracelode
