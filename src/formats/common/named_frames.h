#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "trace/model/trace.h"

namespace tracelode {

// Makes frames for files that have their functions' names already.
class NamedFrames {
 public:
  explicit NamedFrames(Trace& trace) : trace_(trace) {}

  PlaceIndex Place(std::string_view function, std::string_view file = {}, uint32_t line = 0,
                   PlaceIndex inlined_at = {});
  // A frame at that place. If `offset` is unknown, or has another place already, it gets one that
  // lies in no file, so that no symbol file can give it a wrong name.
  FrameIndex Native(ModuleIndex module, std::optional<uint64_t> offset, PlaceIndex place);
  // A module of which only the path is known.
  ModuleIndex ModuleNamed(std::string_view path);

  // From a label of our folded output, or a name of anyone else's. None for "[no stack]".
  FrameIndex OfLabel(std::string_view label);
  // For a function in no module. Its file, which may be empty, says whether it is a script's. The
  // texts are valid UTF-8.
  FrameIndex InFile(std::string_view function, std::string_view file, uint32_t line,
                    uint32_t column, uint32_t frame_line = 0);

  StackIndex Extend(StackIndex stack, FrameIndex frame);

 private:
  FrameIndex ParseLabel(std::string_view label);

  Trace& trace_;
  StringPool labels_;
  Table<StringIndex, FrameIndex> of_label_;
};

// Whether a module's path is that of a kernel or of one of its drivers.
bool IsKernelPath(std::string_view path);

// The address in a name such as "0x7ff6a0c0".
std::optional<uint64_t> AddressInName(std::string_view name);

}  // namespace tracelode
