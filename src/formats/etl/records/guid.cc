#include "formats/etl/records/guid.h"

#include <fmt/format.h>

namespace tracelode::etl {

std::string Guid::ToString() const {
  return fmt::format("{:08x}-{:04x}-{:04x}-{:02x}{:02x}-{:02x}", data1, data2, data3, data4[0],
                     data4[1], fmt::join(data4.begin() + 2, data4.end(), ""));
}

}  // namespace tracelode::etl
