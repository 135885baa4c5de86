#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tracelode {

// "1,234,567"
std::string FormatCount(int64_t count);
template <std::unsigned_integral Count>
std::string FormatCount(Count count) {
  return FormatCount(static_cast<int64_t>(std::min<uint64_t>(count, INT64_MAX)));
}

// "1 sample", "2,000 samples". Without `plural`, an s is appended.
std::string FormatCountOf(uint64_t count, std::string_view noun, std::string_view plural = {});

// "850 ns", "12.5 µs", "1.20 ms", "3.50 s"
std::string FormatDuration(int64_t nanoseconds);

// Seconds with six decimals, for points on a trace's time line: "1.500000 s"
std::string FormatTimestamp(int64_t nanoseconds);

// "512 B", "4.7 MiB"
std::string FormatBytes(uint64_t bytes);

// "36.2%"
std::string FormatPercent(int64_t part, int64_t whole);

// ISO 8601 in UTC, with as many decimals as needed: "2020-07-29T00:07:00.62Z"
std::string FormatUtc(int64_t unix_seconds, uint32_t nanoseconds);

// Nanoseconds from "1.5s", "200ms", "30us", "30µs", "7ns", "2min" or "1h". Only zero needs no unit.
std::optional<int64_t> ParseDuration(std::string_view text);

// Bytes from "4096", "64k", "64KiB" or "1.5MB". The units are powers of 1024, in any case.
std::optional<int64_t> ParseByteCount(std::string_view text);

// A whole string of decimal digits.
std::optional<uint64_t> ParseDecimal(std::string_view text);

// A whole string of hexadecimal digits, with no prefix.
std::optional<uint64_t> ParseHex(std::string_view text);

}  // namespace tracelode
