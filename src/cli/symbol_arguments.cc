#include "cli/symbol_arguments.h"

#include <fmt/core.h>

#include <chrono>

#include "base/error.h"
#include "base/text/units.h"

namespace tracelode::cli {

void SymbolArguments::AddOptionsTo(std::vector<Option>& options) {
  options.push_back({"--symbols", "DIR|URL",
                     "A folder, file or server, or microsoft, mozilla or\nchromium; may repeat",
                     &locations_, "Symbols"});
  options.push_back({"--symbol-timeout", "T",
                     "How long a server may stall (default: 20s, and 90s\nfor debuginfod)",
                     &timeout_, "Symbols"});
}

SymbolRequest SymbolArguments::Request(const std::vector<std::string>& inputs) const {
  SymbolRequest request = {
      .locations = locations_, .inputs = inputs, .is_for_recording = is_for_recording_};
  if (timeout_) {
    const std::chrono::nanoseconds timeout(ParseDuration(*timeout_).value_or(0));
    if (timeout.count() <= 0 || timeout > std::chrono::hours(24)) {
      throw UsageError(
          fmt::format("--symbol-timeout needs a time such as 30s, up to 24h, not '{}'", *timeout_));
    }
    request.patience = std::chrono::ceil<std::chrono::seconds>(timeout);
  }
  return request;
}

}  // namespace tracelode::cli
