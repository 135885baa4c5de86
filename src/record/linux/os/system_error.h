#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <string_view>
#include <system_error>

#include "base/error.h"

namespace tracelode::record {

// "cannot ACTION: CAUSE"
[[noreturn]] inline void ThrowSystemError(std::string_view action, int cause = errno) {
  throw Error(fmt::format("cannot {}: {}", action, std::generic_category().message(cause)));
}

}  // namespace tracelode::record
