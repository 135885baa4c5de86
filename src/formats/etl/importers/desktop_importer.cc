#include "formats/etl/importers/desktop_importer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/common/reported.h"
#include "trace/trackers/counter_tracker.h"

namespace tracelode::etl {
namespace {

enum Win32kEvent : uint16_t {
  kFocusChange = 2,
  kForegroundChange = 26,
  kInputDelay = 37,
  kMessageCheckDelay = 38,
  kAppInputDelay = 172,
  kAppMessageCheckDelay = 173
};

// Marks with a text, and then some numbers.
struct MarkLayout {
  uint16_t id = 0;
  int count = 0;
  bool are_floats = false;
};

constexpr auto kMarkLayouts = std::to_array<MarkLayout>({{102},
                                                         {104, 1},
                                                         {105, 2},
                                                         {118, 3},
                                                         {119, 4},
                                                         {106, 1, true},
                                                         {107, 2, true},
                                                         {116, 3, true},
                                                         {117, 4, true}});

int64_t RoundedWithin(double number, double limit) {
  return std::isfinite(number) ? std::llround(std::clamp(number, -limit, limit)) : 0;
}

class DesktopImporter {
 public:
  explicit DesktopImporter(SystemEvents& events)
      : events_(events), counters_(events.trace().counters) {}

  void Import(TimeNs time, const Record& record) {
    time_ = time;
    thread_ = events_.ThreadAt(time, record.pid, record.tid);
    ByteReader reader(record.payload);
    if (record.source == RecordSource::kKernel) {
      AddMark("xperf", ReadNarrowText(reader), {time, time});
    } else if (record.provider == kWin32kProvider) {
      ImportWin32k(record, reader);
    } else if (record.provider == kMultiInputProvider) {
      ImportInput(record, reader);
    } else if (record.provider == kMultiFrameRateProvider) {
      const uint64_t number = reader.U32();
      events_.AddSlice(SliceCategory::kFrame, "Frame", Lasting(reader.Read<float>()), {thread_},
                       {{"number", number}});
    } else {
      ImportMark(record, reader);
      ImportReading(record, reader);
    }
    events_.IsWhole(reader, "marks and input");
  }

  void Finish() {
    time_ = events_.trace().recording.duration;
    MoveFocus(keyboard_, {});
    MoveFocus(foreground_, {});
  }

 private:
  struct Focus {
    std::string_view name;
    ThreadIndex thread;
    TimeNs since = 0;
  };

  // These events are logged when they are over.
  TimeRange Lasting(double milliseconds) const {
    return {time_ - std::max<TimeNs>(RoundedWithin(milliseconds * kMillisecond, 1e16), 0), time_};
  }

  void MoveFocus(Focus& focus, ThreadIndex thread) {
    if (focus.thread.valid())
      events_.AddSlice(SliceCategory::kFocus, focus.name, {focus.since, time_}, {focus.thread});
    focus = {focus.name, thread, time_};
  }

  void ImportWin32k(const Record& record, ByteReader& reader) {
    if (record.id == kFocusChange || record.id == kForegroundChange) {
      const bool is_of_thread = record.id == kFocusChange;
      const auto holder = [&](uint32_t id) {
        if (id == 0) return ThreadIndex();
        return is_of_thread ? events_.ThreadAt(time_, kNoId, id)
                            : events_.ThreadAt(time_, id, kNoId);
      };
      reader.Skip(is_of_thread ? 0 : 4);  // The session.
      Focus& focus = is_of_thread ? keyboard_ : foreground_;
      const ThreadIndex before = holder(reader.U32());
      // The first change says who had it since the trace's start.
      if (focus.since == 0) focus.thread = before;
      return MoveFocus(focus, holder(reader.U32()));
    }
    const bool is_of_input = record.id == kInputDelay || record.id == kAppInputDelay;
    reader.Skip(is_of_input ? 8 : 4);
    const uint32_t delay = reader.U32();  // Of the oldest input, or since messages were looked for.
    reader.Skip(is_of_input ? 0 : 8);
    const StringIndex window_class = events_.Text(ReadWideText(reader));
    events_.AddSlice(SliceCategory::kInput, is_of_input ? "Input delay" : "Message check delay",
                     Lasting(delay), {thread_}, {{"window_class", window_class}});
  }

  void ImportInput(const Record& record, ByteReader& reader) {
    enum Id : uint16_t { kDown = 400, kUp = 401, kMove = 402, kWheel = 403, kKey = 404 };
    constexpr auto kNames =
        std::to_array<std::string_view>({"Mouse down", "Mouse up", "Mouse move", "Mouse wheel"});
    if (record.id == kKey)
      return events_.AddSlice(SliceCategory::kInput, "Key down", {time_, time_}, {thread_});
    if (record.id < kDown || record.id > kWheel) return;
    reader.Skip(record.id == kMove ? 4 : 8);
    const int64_t x = reader.Read<int32_t>();
    const int64_t y = reader.Read<int32_t>();
    events_.AddSlice(SliceCategory::kInput, kNames[record.id - kDown], {time_, time_}, {thread_},
                     {{"x", x}, {"y", y}});
  }

  void ImportMark(const Record& record, ByteReader& reader) {
    enum Id : uint16_t { kEnd = 101, kThreadName = 103, kWideMark = 114 };
    constexpr std::string_view kProvider = "UIforETW";
    if (record.id == kWideMark) AddMark(kProvider, ReadWideText(reader), {time_, time_});
    if (record.id == kEnd) {
      const std::string text = ReadNarrowText(reader);
      reader.Skip(4);  // The depth.
      AddMark(kProvider, text, Lasting(reader.Read<float>()));
    }
    if (record.id == kThreadName) {
      const ThreadIndex named = events_.ThreadAt(time_, record.pid, reader.U32());
      const StringIndex name = events_.Text(ReadNarrowText(reader));
      if (name.valid()) events_.trace().threads[named].name = name;
    }
    for (const MarkLayout& layout : kMarkLayouts) {
      if (layout.id != record.id) continue;
      const std::string text = ReadNarrowText(reader);
      std::vector<MarkerField> fields;
      for (int number = 1; number <= layout.count; ++number) {
        MarkerField& field =
            fields.emplace_back(MarkerField{events_.Text(fmt::format("value{}", number))});
        if (layout.are_floats) {
          field.value = double{reader.Read<float>()};
        } else {
          field.value = int64_t{reader.Read<int32_t>()};
        }
      }
      AddMark(kProvider, text, {time_, time_}, std::move(fields));
    }
  }

  // Counters are whole numbers, so their names have units small enough for that.
  void ImportReading(const Record& record, ByteReader& reader) {
    enum Id : uint16_t {
      kBattery = 109,
      kFrequency = 110,
      kPower = 111,
      kTemperature = 112,
      kTimer = 113,
      kOther = 120
    };
    if (record.id == kBattery) {
      ReadNarrowText(reader);
      SetCounter("battery (%)", reader.Read<float>(), reader);
    }
    if (record.id == kTimer)
      SetCounter("timer interval (µs)", reader.Read<double>() * 1000, reader);
    if (record.id != kFrequency && record.id != kPower && record.id != kTemperature &&
        record.id != kOther)
      return;
    reader.Skip(record.id == kOther ? 4 : 0);
    const std::string name = ReadWideText(reader);
    const auto value = reader.Read<double>();
    if (record.id == kFrequency) SetCounter(name + " (MHz)", value, reader);
    if (record.id == kPower) SetCounter(name + " (mW)", value * 1000, reader);
    if (record.id == kTemperature) SetCounter(name + " (°C)", value, reader);
    if (record.id == kOther) SetCounter(name, value, reader);
  }

  void SetCounter(std::string_view name, double value, const ByteReader& reader) {
    if (!reader.ok()) return;
    Trace& trace = events_.trace();
    counters_.Set(ReportedCounter(trace.threads[thread_].process, name, /*is_bytes=*/false, trace),
                  time_, RoundedWithin(value, 1e18));
  }

  void AddMark(std::string_view provider, std::string_view text, TimeRange time,
               std::vector<MarkerField> fields = {}) {
    events_.markers().Add(time, {.thread = thread_,
                                 .provider = events_.Text(provider),
                                 .name = events_.Text(text.empty() ? "Mark" : text),
                                 .fields = std::move(fields)});
  }

  SystemEvents& events_;
  CounterTracker counters_;
  Focus keyboard_ = {"Keyboard focus"};
  Focus foreground_ = {"Foreground process"};
  // Of the record in hand.
  TimeNs time_ = 0;
  ThreadIndex thread_;
};

}  // namespace

bool IsDesktopEvent(const Record& record) {
  constexpr std::array kOfWin32k = {kFocusChange,       kForegroundChange, kInputDelay,
                                    kMessageCheckDelay, kAppInputDelay,    kAppMessageCheckDelay};
  constexpr uint16_t kFrameId = 200;
  if (record.provider == kWin32kProvider)
    return std::count(kOfWin32k.begin(), kOfWin32k.end(), record.id) > 0;
  if (record.provider == kMultiFrameRateProvider) return record.id == kFrameId;
  return record.provider == kMultiMainProvider || record.provider == kMultiWorkerProvider ||
         record.provider == kMultiInputProvider;
}

void ImportDesktopEvents(std::span<const KeptRecord> records, SystemEvents& events) {
  DesktopImporter importer(events);
  for (const KeptRecord& kept : records) {
    if (kept.time <= events.trace().recording.duration) importer.Import(kept.time, kept.Parse());
  }
  importer.Finish();
}

}  // namespace tracelode::etl
