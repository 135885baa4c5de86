#include "formats/gecko/gecko_profile.h"

#include <fmt/core.h>

#include <set>

#include "base/containers/search.h"
#include "base/error.h"
#include "base/json/json_value.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "formats/gecko/frame_names.h"
#include "formats/gecko/gecko_json.h"
#include "formats/gecko/gecko_meta.h"
#include "trace/code/jit_frames.h"
#include "trace/engines/event_names.h"
#include "trace/engines/process_roles.h"

namespace tracelode::gecko {
namespace {

using json::Element;
using json::Elements;
using json::Member;
using json::TextOf;
using json::Value;
using json::WholeNumberOf;

// A JsonTable inside a small tree.
class SchemaTable {
 public:
  explicit SchemaTable(const Value& table) : table_(table) {}

  const Value::array_t& rows() const { return Elements(Member(table_, "data")); }
  uint64_t Column(const char* name) const {
    return WholeNumberOf(Member(Member(table_, "schema"), name)).value_or(UINT64_MAX);
  }

 private:
  const Value& table_;
};

struct Library {
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t base = 0;
  ModuleIndex module;
};

Library LibraryOf(const Value& library, Trace& trace) {
  const auto number = [&](const char* key) {
    return WholeNumberOf(Member(library, key)).value_or(0);
  };
  const uint64_t base = number("start") - number("offset");
  Module module = ModuleOf(library, trace.strings);
  module.size = number("end") - base;
  return {number("start"), number("end"), base, trace.modules.Intern(module)};
}

// Whether a marker's object may be that of a page's own mark, timer or allocation.
bool MayBeOfPage(std::string_view object) {
  return object.find("Timing\"") != object.npos || object.find("JS allocation") != object.npos;
}

class ThreadParser {
 public:
  ThreadParser(const JsonThread& thread, const Value& categories, const StringFields& string_fields,
               const std::vector<Library>& libraries, TimeNs start, Trace& trace)
      : thread_(thread),
        categories_(categories),
        string_fields_(string_fields),
        libraries_(libraries),
        start_(start),
        trace_(trace) {}

  GeckoThread Parse(MarkerChoice markers) {
    ReadFrames();
    ReadStacks();
    GeckoThread thread = {IdOf(thread_.tid), thread_.name, ReadSamples()};
    ReadMarkers(markers, thread);
    return thread;
  }

 private:
  struct KnownFrame {
    // None for a frame that says nothing.
    FrameIndex as_innermost;
    FrameIndex as_caller;
    std::optional<bool> is_idle;
    bool is_script = false;
  };

  struct KnownStack {
    StackIndex callers;
    StackIndex as_caller;
    FrameIndex innermost;
    bool is_idle = false;
    bool has_script = false;
  };

  void ReadFrames() {
    const JsonTable& table = thread_.frames;
    const uint64_t location_column = table.ColumnOf("location");
    const uint64_t line_column = table.ColumnOf("line");
    const uint64_t category_column = table.ColumnOf("category");
    const uint64_t subcategory_column = table.ColumnOf("subcategory");
    for (size_t row = 0; row < table.size(); ++row) {
      const std::string_view location = StringAt(table.IndexAt(row, location_column));
      const Value& category = ElementAt(categories_, table.IndexAt(row, category_column));
      KnownFrame& frame = frames_.emplace_back();
      if (category.is_object()) frame.is_idle = TextOf(Member(category, "name")) == "Idle";
      if (location == "(root)" || location.empty()) continue;
      if (location.starts_with("0x") && ParseHex(location.substr(2))) {
        SetNative(*ParseHex(location.substr(2)), frame);
        continue;
      }
      const JitName name =
          NameOfGeckoFrame(location, TextOf(ElementAt(Member(category, "subcategories"),
                                                      table.IndexAt(row, subcategory_column))));
      frame.is_script = name.kind == CodeKind::kJavaScript || name.kind == CodeKind::kWasm;
      const uint64_t line = HasCurrentLine(name) ? table.IndexAt(row, line_column).value_or(0) : 0;
      frame.as_innermost = frame.as_caller =
          InternJitFrame(name, trace_, static_cast<uint32_t>(line));
    }
  }

  // An address outside all libraries is in the code of the script frame beside it.
  void SetNative(uint64_t address, KnownFrame& frame) {
    const Library* library = RowContaining(libraries_, address);
    if (library == nullptr) return;
    const uint64_t offset = address - library->base;
    frame.as_innermost = trace_.frames.Intern(Frame::Native(library->module, offset, false));
    frame.as_caller = trace_.frames.Intern(Frame::Native(library->module, offset, true));
  }

  void ReadStacks() {
    const JsonTable& table = thread_.stacks;
    const uint64_t prefix_column = table.ColumnOf("prefix");
    const uint64_t frame_column = table.ColumnOf("frame");
    for (size_t row = 0; row < table.size(); ++row) {
      const std::optional<uint64_t> prefix = table.IndexAt(row, prefix_column);
      const uint64_t number = table.IndexAt(row, frame_column).value_or(UINT64_MAX);
      static const KnownFrame kMissingFrame;
      const KnownFrame& frame = number < frames_.size() ? frames_[number] : kMissingFrame;
      KnownStack outer;
      if (prefix)
        outer = *prefix < stacks_.size() ? stacks_[*prefix]
                                         : KnownStack{.as_caller = trace_.TruncatedStack()};
      stacks_.push_back({outer.as_caller, Extended(outer.as_caller, frame.as_caller),
                         frame.as_innermost, frame.is_idle.value_or(outer.is_idle),
                         outer.has_script || frame.is_script});
    }
  }

  std::vector<GeckoSample> ReadSamples() {
    const JsonTable& table = thread_.samples;
    const uint64_t stack_column = table.ColumnOf("stack");
    const uint64_t time_column = table.ColumnOf("time");
    const uint64_t cpu_column = table.ColumnOf("threadCPUDelta");
    std::vector<GeckoSample> samples;
    samples.reserve(table.size());
    for (size_t row = 0; row < table.size(); ++row) {
      const std::optional<uint64_t> number = table.IndexAt(row, stack_column);
      const std::optional<double> cpu_use = table.NumberAt(row, cpu_column);
      const bool is_unknown = number >= stacks_.size();
      trace_.problems.Add(kUnknownStacks, is_unknown ? 1 : 0);
      const KnownStack known = number && !is_unknown ? stacks_[*number] : KnownStack();
      const StackIndex stack = Extended(known.callers, known.innermost);
      // Gecko samples threads that sleep too.
      const bool is_idle = known.is_idle || cpu_use == 0;
      samples.push_back({TimeOf(table.NumberAt(row, time_column)),
                         stack.valid() ? stack : trace_.TruncatedStack(), is_idle, known.has_script,
                         cpu_use.has_value()});
    }
    SortBy(samples, &GeckoSample::time);
    return samples;
  }

  // Allocations are markers too.
  void ReadMarkers(MarkerChoice choice, GeckoThread& thread) {
    const JsonTable& table = thread_.markers;
    const uint64_t name_column = table.ColumnOf("name");
    const uint64_t begin_column = table.ColumnOf("startTime");
    const uint64_t end_column = table.ColumnOf("endTime");
    const uint64_t phase_column = table.ColumnOf("phase");
    HashMap<std::string_view, SliceCategory> categories;
    MarkerData data;
    for (size_t row = 0; row < table.size(); ++row) {
      const std::string_view name = StringAt(table.IndexAt(row, name_column));
      auto [known, is_new] = categories.try_emplace(name);
      if (is_new) known.value() = CategoryOfGeckoMarker(name);
      const bool is_wanted =
          choice == MarkerChoice::kAll ||
          (choice == MarkerChoice::kSlices && known->second != SliceCategory::kNone);
      // Most markers are unwanted, and their objects are the larger part of the file.
      if (!is_wanted && known->second != SliceCategory::kNone) continue;
      const std::string_view object = table.ObjectOf(row);
      if (!is_wanted && !MayBeOfPage(object)) continue;

      data.Read(object);
      const std::string_view type = data["type"].text;
      GeckoMarker marker = {.phase = static_cast<GeckoMarker::Phase>(
                                table.IndexAt(row, phase_column).value_or(0) % 4),
                            .time = {TimeOf(table.NumberAt(row, begin_column)),
                                     TimeOf(table.NumberAt(row, end_column))},
                            .stack = StackOfMarker(data)};
      if (type == "JS allocation") {
        thread.allocations.push_back(
            {marker.time.begin, marker.stack, data["size"].value.whole_number.value_or(0)});
      } else if (type == "UserTiming" || type == "ConsoleTiming") {
        marker.provider = trace_.strings.Intern(kUserTimingProvider);
        marker.name = trace_.strings.Intern(data[type == "UserTiming" ? "name" : "label"].text);
        thread.markers.push_back(std::move(marker));
      } else if (is_wanted) {
        marker.provider = trace_.strings.Intern(kGeckoEvents);
        marker.category = known->second;
        if (choice == MarkerChoice::kAll) {
          marker.name = trace_.strings.Intern(name);
          marker.fields = FieldsOf(data, string_fields_,
                                   std::bind_front(&ThreadParser::StringAt, this), trace_.strings);
        } else {
          DescribeSlice(name, data, marker);
        }
        thread.markers.push_back(std::move(marker));
      }
    }
    SortBy(thread.allocations, &GeckoAllocation::time);
  }

  // With only the fields that say what ran. A request is two markers, one after the other.
  void DescribeSlice(std::string_view name, const MarkerData& data, GeckoMarker& marker) {
    const auto add_field = [&](std::string_view key, const char* gecko_key) {
      const std::string text = AsFieldText(data[gecko_key].text);
      if (!text.empty())
        marker.fields.push_back({trace_.strings.Intern(key), trace_.strings.Intern(text)});
    };
    add_field("type", "eventType");
    add_field("detail", "name");
    add_field("reason", "bailoutKind");
    add_field("url", "URI");
    add_field("url", "script");
    if (marker.category == SliceCategory::kRequest) {
      name = kRequestSlice;
      marker.track = data["id"].value.whole_number.value_or(0);
      marker.phase = data["status"].text == "STATUS_START" ? GeckoMarker::Phase::kBegin
                                                           : GeckoMarker::Phase::kEnd;
    }
    marker.name = trace_.strings.Intern(name);
  }

  StackIndex StackOfMarker(const MarkerData& data) {
    const uint64_t number = data.SampledStack().value_or(UINT64_MAX);
    return number < stacks_.size() ? Extended(stacks_[number].callers, stacks_[number].innermost)
                                   : StackIndex();
  }

  std::string_view StringAt(std::optional<uint64_t> index) const {
    if (!index || *index >= thread_.strings.size()) return {};
    return thread_.strings[*index];
  }

  TimeNs TimeOf(std::optional<double> milliseconds) const {
    return TimeSince(
        0, start_ + json::Scalar{.number = milliseconds.value_or(0)}.Scaled(kMillisecond));
  }

  StackIndex Extended(StackIndex stack, FrameIndex frame) {
    return frame.valid() ? trace_.stacks.Extend(stack, frame) : stack;
  }

  const JsonThread& thread_;
  const Value& categories_;
  const StringFields& string_fields_;
  const std::vector<Library>& libraries_;
  TimeNs start_;
  Trace& trace_;
  std::vector<KnownFrame> frames_;
  std::vector<KnownStack> stacks_;
};

// How long after the parent a process started.
TimeNs StartOf(const Value& meta, const Value& parent_meta) {
  const std::optional<uint64_t> own = WholeNumberOf(Member(meta, kMonotonicStart));
  const std::optional<uint64_t> parent = WholeNumberOf(Member(parent_meta, kMonotonicStart));
  if (own && parent) return TimeSince(*parent, *own);
  const auto wall_time = [](const Value& of) {
    return json::ScaledNumberOf(Member(of, "startTime"), 1000);
  };
  return TimeSince(0, static_cast<uint64_t>(wall_time(meta) - wall_time(parent_meta)) * 1000);
}

std::vector<std::pair<TimeNs, int64_t>> HeapChangesOf(const Value& counters, TimeNs start) {
  std::vector<std::pair<TimeNs, int64_t>> changes;
  for (const Value& counter : Elements(counters)) {
    if (TextOf(Member(counter, "name")) != "malloc") continue;
    // Older versions have their samples in a group.
    const SchemaTable table(
        Member(counter.contains("samples") ? counter : Element(Member(counter, "sample_groups"), 0),
               "samples"));
    for (const Value& row : table.rows()) {
      changes.emplace_back(
          TimeSince(0,
                    start + json::ScaledNumberOf(Element(row, table.Column("time")), kMillisecond)),
          json::ScaledNumberOf(Element(row, table.Column("count")), 1));
    }
  }
  SortBy(changes, [](const auto& change) { return change.first; });
  return changes;
}

// Every process logs its first markers as soon as the profiler has started.
std::optional<TimeNs> OverwrittenUntil(const Value& meta, TimeNs start) {
  const TimeNs earliest = json::ScaledNumberOf(Member(meta, "contentEarliestTime"), kMillisecond);
  const TimeNs started = json::ScaledNumberOf(Member(meta, "profilingStartTime"), kMillisecond);
  if (TimeSince(started, earliest) < kSecond) return std::nullopt;
  return TimeSince(0, static_cast<uint64_t>(start) + earliest);
}

GeckoProcess ParseProcess(const JsonProcess& profile, const Value& parent_meta,
                          MarkerChoice markers, Trace& trace) {
  const Value& meta = profile.meta;
  const TimeNs period = json::ScaledNumberOf(Member(meta, "interval"), kMillisecond);
  GeckoProcess process = {
      .name = AsciiLower(TextOf(Member(parent_meta, "product"))),
      .period_ns = static_cast<uint32_t>(std::clamp<TimeNs>(period, 0, UINT32_MAX))};
  std::vector<Library> libraries;
  for (const Value& library : Elements(profile.libraries)) {
    libraries.push_back(LibraryOf(library, trace));
    process.loads.push_back({.module = libraries.back().module, .base = libraries.back().base});
  }
  SortBy(libraries, &Library::begin);

  const Value& categories =
      Member(Member(meta, "categories").is_array() ? meta : parent_meta, "categories");
  StringFields string_fields;
  for (const Value* own : {&meta, &parent_meta}) AddStringFields(*own, string_fields);
  for (const JsonThread& thread : profile.threads) {
    process.pid = IdOf(thread.pid);
    if (!thread.process_name.empty() && &meta != &parent_meta) process.name = thread.process_name;
    if (!thread.site_url.empty()) process.site = SiteOfUrl(thread.site_url);
    // Local files have no site, but a process of their own.
    if (thread.process_name == "file:// Content") process.site = "file://";
    process.threads.push_back(ThreadParser(thread, categories, string_fields, libraries,
                                           StartOf(meta, parent_meta), trace)
                                  .Parse(markers));
  }
  // The parent repeats the requests of each page's process.
  if (markers == MarkerChoice::kSlices && &meta == &parent_meta) {
    for (GeckoThread& thread : process.threads) {
      std::erase_if(thread.markers, [](const GeckoMarker& marker) {
        return marker.category == SliceCategory::kRequest;
      });
    }
  }
  process.overwritten_until = OverwrittenUntil(meta, StartOf(meta, parent_meta));
  process.heap_changes = HeapChangesOf(profile.counters, StartOf(meta, parent_meta));
  return process;
}

}  // namespace

GeckoProfile ParseGeckoProfile(const Input& file, MarkerChoice markers, Trace& trace) {
  std::vector<JsonProcess> processes = ReadProcesses(file);
  const Value& meta = processes.empty() ? json::Nothing() : processes.front().meta;

  if (!meta.is_object() || !processes.front().has_threads) {
    throw Error(fmt::format("{} is JSON, but not a profile or trace of a kind that Tracelode reads",
                            file.name));
  }

  GeckoProfile profile = {
      WholeNumberOf(Member(meta, kMonotonicStart)), UnixStartOf(meta),
      std::string(TextOf(Member(meta, "oscpu"))),
      static_cast<uint32_t>(WholeNumberOf(Member(meta, "logicalCPUs")).value_or(0))};
  for (JsonProcess& process : processes) {
    profile.processes.push_back(ParseProcess(process, meta, markers, trace));
    process.threads.clear();
  }
  return profile;
}

}  // namespace tracelode::gecko
