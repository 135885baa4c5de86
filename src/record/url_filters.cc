#include "record/url_filters.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>

#include "base/error.h"
#include "base/text/text.h"

namespace tracelode::record {

std::string UrlFilterPayload(const std::vector<std::string>& patterns) {
  struct Header {
    uint16_t id = 1;
    uint8_t version = 1;
    std::array<uint8_t, 5> reserved{};
    uint64_t instance = 0;
    uint32_t size = 0;
    uint32_t next_offset = 0;
  };
  std::vector<std::string> quoted;
  std::transform(patterns.begin(), patterns.end(), std::back_inserter(quoted),
                 QuotedWithBackslashes);
  const std::string json =
      fmt::format(R"({{"version":"2.0","trace_interpreter_frames":true,"filtered_urls":[{}]}})",
                  fmt::join(quoted, ","));
  const Header header = {.size = static_cast<uint32_t>(sizeof(Header) + json.size())};
  return std::string(reinterpret_cast<const char*>(&header), sizeof(header)) + json;
}

void CheckUrlFilters(const std::vector<std::string>& patterns) {
  constexpr size_t kLargestFilter = 1024;
  const auto is_control = [](char character) { return static_cast<uint8_t>(character) < ' '; };
  for (const std::string& pattern : patterns) {
    if (pattern.empty() || std::any_of(pattern.begin(), pattern.end(), is_control)) {
      throw UsageError("--url-filter needs a regular expression on one line");
    }
  }
  if (UrlFilterPayload(patterns).size() > kLargestFilter) {
    throw UsageError("the URL filters are too long: about 900 bytes are allowed in all");
  }
}

}  // namespace tracelode::record
