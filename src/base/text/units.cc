#include "base/text/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>

#include "base/text/text.h"

namespace tracelode {
namespace {

struct TimeUnit {
  std::string_view name;
  int64_t nanoseconds;
};

constexpr int64_t kSecond = 1'000'000'000;

constexpr auto kShownUnits =
    std::to_array<TimeUnit>({{"s", kSecond}, {"ms", 1'000'000}, {"µs", 1'000}});

constexpr auto kAcceptedUnits = std::to_array<TimeUnit>({{"h", 3600 * kSecond},
                                                         {"min", 60 * kSecond},
                                                         {"m", 60 * kSecond},
                                                         {"s", kSecond},
                                                         {"ms", 1'000'000},
                                                         {"us", 1'000},
                                                         {"µs", 1'000},
                                                         {"ns", 1}});

// Digits are handled as integers, so that "0.1s" is exact.
std::optional<int64_t> ScaleDecimal(std::string_view number, int64_t unit) {
  const size_t point = std::min(number.find('.'), number.size());
  const std::string_view fraction = number.substr(std::min(point + 1, number.size()));
  if (point == 0 && fraction.empty()) return std::nullopt;
  if (fraction.find('.') != std::string_view::npos) return std::nullopt;

  const std::optional<uint64_t> whole = point == 0 ? 0 : ParseDecimal(number.substr(0, point));
  if (!whole || *whole >= static_cast<uint64_t>(INT64_MAX / unit)) return std::nullopt;
  int64_t part = 0;
  for (auto digit = fraction.rbegin(); digit != fraction.rend(); ++digit) {
    part = (part + (*digit - '0') * unit) / 10;
  }
  return static_cast<int64_t>(*whole) * unit + part;
}

std::optional<uint64_t> ParseDigits(std::string_view text, int base) {
  uint64_t value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, base);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

}  // namespace

std::string FormatCount(int64_t count) {
  std::string text = std::to_string(count);
  const size_t sign = count < 0 ? 1 : 0;
  for (size_t end = text.size(); end > sign + 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string FormatCountOf(uint64_t count, std::string_view noun, std::string_view plural) {
  const std::string number = FormatCount(count);
  if (count == 1) return fmt::format("{} {}", number, noun);
  return plural.empty() ? fmt::format("{} {}s", number, noun)
                        : fmt::format("{} {}", number, plural);
}

std::string FormatDuration(int64_t nanoseconds) {
  for (const TimeUnit& unit : kShownUnits) {
    const double value = static_cast<double>(nanoseconds) / static_cast<double>(unit.nanoseconds);
    if (std::abs(value) >= 1) {
      return fmt::format("{:.{}f} {}", value, std::abs(value) < 100 ? 2 : 1, unit.name);
    }
  }
  return nanoseconds == 0 ? "0" : fmt::format("{} ns", nanoseconds);
}

std::string FormatTimestamp(int64_t nanoseconds) {
  return fmt::format("{:.6f} s", static_cast<double>(nanoseconds) / kSecond);
}

std::string FormatBytes(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr auto kUnits =
      std::to_array<std::string_view>({"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"});
  double value = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; value >= 1024 && unit + 1 < kUnits.size(); ++unit) value /= 1024;
  return fmt::format("{:.1f} {}", value, kUnits[unit]);
}

std::string FormatPercent(int64_t part, int64_t whole) {
  if (whole == 0) return "-";
  return fmt::format("{:.1f}%", 100 * static_cast<double>(part) / static_cast<double>(whole));
}

std::string FormatUtc(int64_t unix_seconds, uint32_t nanoseconds) {
  const std::chrono::sys_seconds time{std::chrono::seconds(unix_seconds)};
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(midnight);
  const std::chrono::hh_mm_ss clock(time - midnight);

  std::string fraction = fmt::format(".{:09}", nanoseconds);
  fraction.erase(nanoseconds == 0 ? 0 : fraction.find_last_not_of('0') + 1);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count(),
                     fraction);
}

std::optional<int64_t> ParseDuration(std::string_view text) {
  if (text == "0") return 0;
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  std::string_view unit_name = text.substr(number.size());
  if (unit_name.starts_with(' ')) unit_name.remove_prefix(1);
  for (const TimeUnit& unit : kAcceptedUnits) {
    if (unit.name == unit_name) return ScaleDecimal(number, unit.nanoseconds);
  }
  return std::nullopt;
}

std::optional<int64_t> ParseByteCount(std::string_view text) {
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const std::string unit = AsciiLower(Trim(text.substr(number.size())));
  if (unit.empty() || unit == "b") return ScaleDecimal(number, 1);
  const size_t power = std::string_view("kmg").find(unit.front());
  const std::string_view rest = std::string_view(unit).substr(1);
  if (power == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib"))
    return std::nullopt;
  return ScaleDecimal(number, int64_t{1024} << 10 * power);
}

std::optional<uint64_t> ParseDecimal(std::string_view text) {
  return ParseDigits(text, 10);
}

std::optional<uint64_t> ParseHex(std::string_view text) {
  return ParseDigits(text, 16);
}

}  // namespace tracelode
