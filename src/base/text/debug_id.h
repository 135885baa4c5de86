#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>

#include "base/io/byte_reader.h"
#include "base/text/text.h"

namespace tracelode {

// A build's key on a symbol server, from the 16 bytes of its GUID and its age.
inline std::string DebugIdOf(Bytes guid, uint32_t age) {
  return fmt::format("{:08X}{:04X}{:04X}{}{:X}", LoadOrZero<uint32_t>(guid, 0),
                     LoadOrZero<uint16_t>(guid, 4), LoadOrZero<uint16_t>(guid, 6),
                     AsciiUpper(HexOf(SliceOf(guid, 8, 8))), age);
}

}  // namespace tracelode
