#include "record/windows/etw/etw_api.h"

#include <fmt/core.h>

#include "base/error.h"

namespace tracelode::record {

void CheckEtw(const EtwApi& api, EtwStatus status, std::string_view action) {
  if (status == EtwStatus::kSuccess) return;
  std::string_view advice;
  if (status == EtwStatus::kAccessDenied || status == EtwStatus::kNotAllAssigned) {
    advice = "; run as administrator, or see 'tracelode task --help'";
  } else if (status == EtwStatus::kNoSystemResources) {
    advice = "; 'tracelode doctor' shows whether any logger slot is free";
  } else if (status == EtwStatus::kDiskFull) {
    advice = "; ETW wants room for --max-size at the start";
  } else if (status == EtwStatus::kAlreadyExists) {
    advice = "; another tool's session is in the way, and is left running";
  }
  throw Error(fmt::format("cannot {}: {} ({:#x}){}", action, api.Describe(status),
                          static_cast<uint32_t>(status), advice));
}

}  // namespace tracelode::record
