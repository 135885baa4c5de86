#include "cli/values.h"

#include <fmt/core.h>

#include <charconv>

#include "base/error.h"
#include "base/text/units.h"

namespace tracelode::cli {

uint64_t ParseNumberUpTo(uint64_t highest, std::string_view option, const std::string& text) {
  const std::optional<uint64_t> number = ParseDecimal(text);
  if (!number || *number == 0 || *number > highest) {
    throw UsageError(
        fmt::format("{} needs a number from 1 to {}, not '{}'", option, highest, text));
  }
  return *number;
}

size_t ParseLimit(const std::string& text, std::string_view option) {
  const std::optional<uint64_t> limit = ParseDecimal(text);
  if (!limit) throw UsageError(fmt::format("{} needs a whole number, not '{}'", option, text));
  return *limit == 0 ? SIZE_MAX : *limit;
}

TimeNs ParseTime(std::string_view option, const std::string& text) {
  const std::optional<int64_t> time = ParseDuration(text);
  if (!time) {
    throw UsageError(
        fmt::format("{} needs a time with a unit, such as 1.5s or 200ms, not '{}'", option, text));
  }
  return *time;
}

double ParseShare(double highest, std::string_view option, std::string_view text) {
  if (text.ends_with('%')) text.remove_suffix(1);
  double percent = -1;
  const char* const end = text.data() + text.size();
  const bool is_number = std::from_chars(text.data(), end, percent).ptr == end;
  if (is_number && percent >= 0 && percent <= highest) return percent / 100;
  throw UsageError(fmt::format("{} needs a number from 0 to {}, not '{}'", option, highest, text));
}

FlatOrder ParseOrder(const std::string& text) {
  if (text == "self") return FlatOrder::kBySelf;
  if (text == "total") return FlatOrder::kByTotal;
  throw UsageError(fmt::format("--sort is self or total, not '{}'", text));
}

uint64_t ParseSizeLimit(const std::string& text) {
  const int64_t bytes = ParseByteCount(text).value_or(0);
  if (bytes < int64_t{1} << 20 || bytes > int64_t{1} << 40) {
    throw UsageError(
        fmt::format("--max-size takes a size of at least 1M and up to 1024G, not '{}'", text));
  }
  return bytes;
}

uint64_t ParseHeapInterval(const std::string& text) {
  constexpr int64_t kLongest = int64_t{1} << 30;
  if (text == "all") return 0;
  const std::optional<int64_t> bytes = ParseByteCount(text);
  if (!bytes || *bytes == 0 || *bytes > kLongest) {
    throw UsageError(
        fmt::format("--heap takes all, or a size up to 1 GiB such as 64k, not '{}'", text));
  }
  return *bytes;
}

}  // namespace tracelode::cli
