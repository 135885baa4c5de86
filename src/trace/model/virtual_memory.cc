#include "trace/model/virtual_memory.h"

#include <fmt/core.h>

#include <array>
#include <map>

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

std::string NameOfVmError(uint16_t error) {
  static const std::map<uint16_t, std::string> kNames = {
      {1, "EPERM"},   {9, "EBADF"},   {11, "EAGAIN"}, {kVmNoMemory, "ENOMEM"}, {13, "EACCES"},
      {14, "EFAULT"}, {17, "EEXIST"}, {19, "ENODEV"}, {22, "EINVAL"}};
  return kNames.contains(error) ? kNames.at(error) : fmt::format("error {}", error);
}

}  // namespace tracelode
