#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tracelode {

// What a metric counts. .tlode files hold these values, so a new one goes at the end.
enum class Unit : uint8_t { kSamples, kNanoseconds, kBytes, kBlocks, kRanges, kEvents };
constexpr Unit kLastUnit = Unit::kEvents;

// The word for a unit in JSON.
constexpr std::string_view NameOf(Unit unit) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"samples", "ns", "bytes", "blocks", "ranges", "events"});
  return kNames[static_cast<size_t>(unit)];
}

}  // namespace tracelode
