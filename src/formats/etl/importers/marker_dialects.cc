#include "formats/etl/importers/marker_dialects.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>
#include <utility>

#include "formats/etl/records/event_types.h"
#include "trace/engines/event_names.h"

namespace tracelode::etl {
namespace {

using Value = decltype(MarkerField::value);

constexpr uint8_t kStartOpcode = 1;
constexpr uint8_t kStopOpcode = 2;

enum class Phase { kInstant, kBegin, kEnd, kAsyncBegin, kAsyncEnd };

// Chrome spells out the letters that V8 sends.
constexpr auto kTraceEventPhases = std::to_array<std::pair<std::string_view, Phase>>({
    {"Begin", Phase::kBegin},
    {"B", Phase::kBegin},
    {"Complete", Phase::kBegin},
    {"End", Phase::kEnd},
    {"E", Phase::kEnd},
    {"Complete End", Phase::kEnd},
    {"Async Begin", Phase::kAsyncBegin},
    {"S", Phase::kAsyncBegin},
    {"Nestable Async Begin", Phase::kAsyncBegin},
    {"b", Phase::kAsyncBegin},
    {"Async End", Phase::kAsyncEnd},
    {"F", Phase::kAsyncEnd},
    {"Nestable Async End", Phase::kAsyncEnd},
    {"e", Phase::kAsyncEnd},
});

Phase ParsePhase(std::string_view text) {
  for (const auto& [name, phase] : kTraceEventPhases) {
    if (name == text) return phase;
  }
  return Phase::kInstant;
}

std::optional<uint64_t> AsNumber(const std::optional<Value>& value) {
  if (!value) return std::nullopt;
  if (const auto* number = std::get_if<uint64_t>(&*value)) return *number;
  if (const auto* number = std::get_if<int64_t>(&*value)) return static_cast<uint64_t>(*number);
  return std::nullopt;
}

std::optional<TimeNs> MicrosecondsToDuration(std::optional<uint64_t> microseconds) {
  constexpr uint64_t kYear = uint64_t{366} * 24 * 3600 * 1'000'000;
  if (!microseconds || *microseconds > kYear) return std::nullopt;
  return static_cast<TimeNs>(*microseconds * 1000);
}

class MarkerBuilder {
 public:
  MarkerBuilder(LoggedEvent event, StringPool& strings, MarkerTracker& markers)
      : event_(std::move(event)), marker_(event_.marker), strings_(strings), markers_(markers) {}

  void AddFirefoxMarker() {
    enum FirefoxPhase : uint64_t { kInstant, kInterval, kStart, kEnd };
    const uint64_t start_ticks = AsNumber(Take("StartTime")).value_or(0);
    const uint64_t end_ticks = AsNumber(Take("EndTime")).value_or(0);
    const TimeNs start = event_.clock.FromCounterTicks(start_ticks).value_or(event_.time);
    const TimeNs end = event_.clock.FromCounterTicks(end_ticks).value_or(event_.time);
    // Older versions send no phase.
    const uint64_t phase =
        AsNumber(Take("Phase")).value_or(start_ticks != 0 && end_ticks != 0 ? kInterval : kInstant);

    const bool is_user_timing = strings_[marker_.name] == "UserTiming";
    RenameFrom("MarkerName");
    if (is_user_timing) {
      RenameFrom("name");
    } else {
      marker_.category = CategoryOfGeckoMarker(strings_[marker_.name]);
    }

    if (phase == kInterval) {
      markers_.AddInterval({start, end}, marker_);
    } else if (phase == kStart) {
      markers_.Begin(start, marker_, OnThread(marker_.name), IfUnpaired::kExtend);
    } else if (phase == kEnd) {
      markers_.End(end, marker_, OnThread(marker_.name), IfUnpaired::kExtend);
    } else {
      markers_.AddInstant(start_ticks != 0 ? start : end, marker_);
    }
  }

  void AddChromeMarker() {
    const Phase phase = ParsePhase(TakeText("Phase"));
    const TimeNs time = ChromeTime(Take("Timestamp"));
    const std::optional<TimeNs> duration = MicrosecondsToDuration(AsNumber(Take("Duration")));

    // The id is that of a track, on which slices nest. Older versions send none.
    const uint64_t track = AsNumber(Take("Id")).value_or(0);
    const MarkerPairing pairing = track != 0 ? OnTrack(track, {}) : ByName(phase);
    const bool is_measure = RenameFrom("measureName");
    const bool is_mark = RenameFrom("markName");
    const bool is_async = phase == Phase::kAsyncBegin || phase == Phase::kAsyncEnd;
    if (!is_measure && !is_mark && (KeywordsOf(event_.record) & kChromeUserTiming) == 0)
      CategoriseTraceEvent(is_async);

    if (phase == Phase::kEnd && !markers_.IsOpen(pairing) && duration.value_or(0) > 0) {
      markers_.AddInterval({time - *duration, time}, marker_);
    } else {
      AddPhase(phase, time, pairing);
    }
  }

  void AddV8Marker() {
    RenameFrom("Event Name");
    const std::optional<Value> phase_field = Take("phase");
    const std::optional<uint64_t> letter = AsNumber(phase_field);
    const std::string phase_text =
        letter ? std::string(1, static_cast<char>(*letter)) : std::string(AsText(phase_field));
    const std::optional<TimeNs> duration = MicrosecondsToDuration(AsNumber(Take("dur")));
    const std::optional<TimeNs> stated = CounterTime(AsNumber(Take("ts")).value_or(0));

    CategoriseTraceEvent(/*is_async=*/false);

    // A complete event has a duration only once it is over.
    if (phase_text == "X" && duration.value_or(0) > 0) {
      const TimeNs begin = stated.value_or(event_.time - *duration);
      markers_.AddInterval({begin, begin + *duration}, marker_);
    } else {
      const Phase phase = ParsePhase(phase_text);
      AddPhase(phase, event_.time, ByName(phase));
    }
  }

  void AddReportedMarker() {
    const uint8_t opcode = event_.record.opcode;
    const Guid activity = ActivityOf(event_.record);
    AddPhase(opcode == kStartOpcode  ? Phase::kBegin
             : opcode == kStopOpcode ? Phase::kEnd
                                     : Phase::kInstant,
             event_.time,
             activity == Guid() ? OnThread(marker_.name) : OnTrack(Hash()(activity), marker_.name));
  }

  void AddOtherMarker() {
    const uint8_t opcode = event_.record.opcode;
    if (opcode != kStartOpcode && opcode != kStopOpcode)
      return markers_.AddInstant(event_.time, marker_);

    // .NET calls the two halves NameStart and NameStop.
    std::string_view stem = strings_[marker_.name];
    const std::string_view suffix = opcode == kStartOpcode ? "Start" : "Stop";
    if (stem.ends_with(suffix)) stem.remove_suffix(suffix.size());
    const Guid activity = ActivityOf(event_.record);
    const MarkerPairing pairing = activity == Guid()
                                      ? OnThread(strings_.Intern(stem))
                                      : OnTrack(Hash()(activity), strings_.Intern(stem));
    if (opcode == kStartOpcode) {
      markers_.Begin(event_.time, marker_, pairing, IfUnpaired::kInstant);
    } else {
      markers_.End(event_.time, marker_, pairing, IfUnpaired::kInstant);
    }
  }

 private:
  void AddPhase(Phase phase, TimeNs time, const MarkerPairing& pairing) {
    if (phase == Phase::kBegin || phase == Phase::kAsyncBegin) {
      markers_.Begin(time, marker_, pairing, IfUnpaired::kExtend);
    } else if (phase == Phase::kEnd || phase == Phase::kAsyncEnd) {
      markers_.End(time, marker_, pairing, IfUnpaired::kExtend);
    } else {
      markers_.AddInstant(time, marker_);
    }
  }

  // A measure is logged when it is over, so its own timestamp matters more than the record's.
  TimeNs ChromeTime(const std::optional<Value>& timestamp) const {
    const uint64_t number = AsNumber(timestamp).value_or(0);
    const std::optional<TimeNs> as_microseconds = CounterTime(number);
    if (!timestamp || !std::holds_alternative<int64_t>(*timestamp)) {
      return as_microseconds.value_or(event_.time);
    }
    // The older exporter's is signed, and some of its versions count milliseconds.
    const std::optional<TimeNs> as_milliseconds = CounterTime(number * 1000);
    if (!as_milliseconds) return as_microseconds.value_or(event_.time);
    return std::abs(event_.time - *as_milliseconds) < kMillisecond ? event_.time : *as_milliseconds;
  }

  // Nothing for a time so far from the record's that it must be on another clock.
  std::optional<TimeNs> CounterTime(uint64_t microseconds) const {
    const TimeRange believable = {-24 * 3600 * kSecond, event_.time + kSecond};
    const std::optional<TimeNs> time = event_.clock.FromCounterMicroseconds(microseconds);
    return time && believable.Contains(*time) ? time : std::nullopt;
  }

  MarkerPairing OnThread(StringIndex name) const {
    return {event_.process, marker_.thread, marker_.provider, 0, name};
  }

  MarkerPairing OnTrack(uint64_t track, StringIndex name) const {
    return {event_.process, ThreadIndex(), marker_.provider, track, name};
  }

  MarkerPairing ByName(Phase phase) const {
    const bool is_async = phase == Phase::kAsyncBegin || phase == Phase::kAsyncEnd;
    return is_async ? OnTrack(0, marker_.name) : OnThread(marker_.name);
  }

  // Removes a field that the marker's own time or name will express.
  std::optional<Value> Take(std::string_view key) {
    const auto field =
        std::find_if(marker_.fields.begin(), marker_.fields.end(),
                     [&](const MarkerField& other) { return strings_[other.key] == key; });
    if (field == marker_.fields.end()) return std::nullopt;
    const Value value = field->value;
    marker_.fields.erase(field);
    return value;
  }

  std::string_view AsText(const std::optional<Value>& value) const {
    const StringIndex* text = value ? std::get_if<StringIndex>(&*value) : nullptr;
    return text == nullptr ? std::string_view() : strings_[*text];
  }

  std::string_view TakeText(std::string_view key) { return AsText(Take(key)); }

  bool RenameFrom(std::string_view key) {
    const std::string_view name = TakeText(key);
    if (!name.empty()) marker_.name = strings_.Intern(name);
    return !name.empty();
  }

  // The stages of a frame have the names of a thread's slices, such as Commit.
  void CategoriseTraceEvent(bool is_async) {
    const SliceCategory category = CategoryOfChromiumEvent(strings_[marker_.name]);
    if (!is_async || !NestsOnThread(category)) marker_.category = category;
  }

  LoggedEvent event_;
  MarkerEvent& marker_;
  StringPool& strings_;
  MarkerTracker& markers_;
};

}  // namespace

void AddMarker(LoggedEvent event, StringPool& strings, MarkerTracker& markers) {
  const Guid provider = event.record.provider;
  const bool is_v8 = provider == kJScriptProvider || strings[event.marker.provider] == "V8.js";
  MarkerBuilder builder(std::move(event), strings, markers);
  if (provider == kFirefoxProvider) {
    builder.AddFirefoxMarker();
  } else if (provider == kChromeProvider || std::find(kEdgeProviders.begin(), kEdgeProviders.end(),
                                                      provider) != kEdgeProviders.end()) {
    builder.AddChromeMarker();
  } else if (provider == kTracelodeProvider) {
    builder.AddReportedMarker();
  } else if (is_v8) {
    builder.AddV8Marker();
  } else {
    builder.AddOtherMarker();
  }
}

}  // namespace tracelode::etl
