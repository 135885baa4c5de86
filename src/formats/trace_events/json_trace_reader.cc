#include "formats/trace_events/json_trace_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/text/units.h"
#include "base/text/utf8.h"
#include "formats/memory_infra/memory_dumps.h"
#include "formats/trace_events/event_import.h"

namespace tracelode::trace_events {
namespace {

using json::Scalar;

constexpr ProblemKind kCutJsonTrace = {"truncated_file",
                                       "JSON traces that are cut short or damaged",
                                       "The events before that were read."};

// Some tools count from 1970, where a double no longer holds nanoseconds.
uint64_t NanosecondsOf(const Scalar& microseconds) {
  constexpr double kLatest = 1e16;
  if (!microseconds.is_number) return ParseDecimal(microseconds.text).value_or(0) * 1000;
  const double number = std::clamp(microseconds.number, -kLatest / 10, kLatest);
  const double whole = std::floor(number);
  return static_cast<uint64_t>(static_cast<int64_t>(whole)) * 1000 +
         static_cast<uint64_t>(std::lround((number - whole) * 1000));
}

uint64_t HashOf(const Scalar& id) {
  return id.is_number ? static_cast<uint64_t>(id.Scaled(1)) : Hash()(id.text);
}

class JsonTraceReader {
 public:
  JsonTraceReader(const Input& file, SnapshotImport& import)
      : file_(file), import_(import), events_(import), dumps_(import) {}

  void Run() {
    json::Pattern event;
    FollowEvent(event);
    json::Pattern document;
    bool is_bare_list = false;
    document.on_value = [&](const Scalar& value) { is_bare_list = value.is_array; };
    document.SetElements(event);
    document["traceEvents"].SetElements(event);
    CountUnread(document["samples"].Elements(), "samples outside traceEvents");
    CountUnread(document["systemTraceEvents"], "the system's trace");
    CountUnread(document["metadata"]["sourceMaps"].Elements(), "source maps inside the trace");
    const StreamEnd end = json::ReadSoundPart(file_, document);
    // The format lets a bare list lack its closing bracket.
    const bool is_whole =
        end == StreamEnd::kComplete || (end == StreamEnd::kCut && is_bare_list && !is_in_event_);

    events_.Finish(file_.name);
    const bool has_dumps = dumps_.Finish();
    Trace& trace = import_.trace();
    if (!has_dumps && !events_.has_events()) {
      if (!is_whole) throw Error(fmt::format("{} {}", file_.name, json::kDamagedText));
      throw Error(DescribeLackOfData(file_.name, "a JSON trace", trace.problems));
    }
    if (has_dumps && trace.recording.format == "trace-events")
      trace.recording.format = "memory-infra";
    trace.problems.Add(kCutJsonTrace, is_whole ? 0 : 1, file_.name);
  }

 private:
  // The most frequent members come first, since they are searched in order.
  void FollowEvent(json::Pattern& event) {
    event.on_value = [this](const Scalar& value) { is_in_event_ = value.is_object; };
    event["ts"].on_value = [this](const Scalar& time) { read_.timestamp = NanosecondsOf(time); };
    event["ph"].on_value = [this](const Scalar& phase) {
      read_.phase = phase.text.empty() ? '\0' : phase.text.front();
    };
    event["pid"].on_value = [this](const Scalar& id) { read_.pid = IdOf(id, process_name_); };
    event["tid"].on_value = [this](const Scalar& id) { read_.tid = IdOf(id, thread_name_); };
    event["cat"].on_value = [this](const Scalar& text) { categories_ = text.text; };
    event["name"].on_value = [this](const Scalar& text) { name_ = text.text; };
    FollowArgs(event["args"], args_, import_.trace().strings);
    event["dur"].on_value = [this](const Scalar& time) {
      read_.duration = TimeSince(0, NanosecondsOf(time));
    };
    for (json::Pattern* id : {&event["id"], &event["id2"]["local"]})
      id->on_value = [this](const Scalar& value) { read_.id = HashOf(value); };
    event["id2"]["global"].on_value = [this](const Scalar& value) {
      read_.id = HashOf(value);
      has_global_id_ = true;
    };
    event.on_object_end = [this] { EndEvent(); };
  }

  void CountUnread(json::Pattern& pattern, std::string_view kind) {
    pattern.on_value = [this, kind](const Scalar& value) {
      if (value.is_object || !value.text.empty())
        import_.trace().problems.Add(kUnreadData, 1, kind);
    };
  }

  // Some tools write a name in the place of an id.
  OsId IdOf(const Scalar& id, std::string& name) {
    constexpr OsId kFirstMadeUpId = OsId{1} << 32;
    if (id.is_number) return id.Scaled(1);
    if (const std::optional<uint64_t> number = ParseDecimal(id.text))
      return static_cast<OsId>(std::min<uint64_t>(*number, INT64_MAX));
    if (id.text.empty()) return kUnknownOsId;
    name = NarrowToUtf8(AsBytes(id.text));
    return made_up_ids_.try_emplace(name, kFirstMadeUpId + std::ssize(made_up_ids_)).first->second;
  }

  void EndEvent() {
    ++import_.trace().recording.records;
    read_.name = name_;
    read_.categories = categories_;
    if (std::string_view("beSF").find(read_.phase) != std::string_view::npos) {
      read_.track = Hash()(std::tuple(has_global_id_ ? kUnknownOsId : read_.pid, read_.id,
                                      read_.categories, read_.name));
    }
    if (!process_name_.empty()) import_.NameProcess(read_.pid, process_name_);
    if (!thread_name_.empty()) import_.NameThread(read_.pid, read_.tid, thread_name_);
    if (read_.phase == 'v') {
      dumps_.Add(import_.TimeOf(read_.timestamp), read_.pid, args_.memory_dump);
    } else {
      events_.Add(read_, args_);
    }
    read_ = {};
    args_.Clear();
    for (std::string* text : {&name_, &categories_, &process_name_, &thread_name_}) text->clear();
    has_global_id_ = is_in_event_ = false;
  }

  const Input& file_;
  SnapshotImport& import_;
  EventImport events_;
  memory_infra::MemoryDumps dumps_;
  std::map<std::string, OsId> made_up_ids_;

  // The event that is being read, whose members can come in any order.
  bool is_in_event_ = false;
  TraceEvent read_;
  EventArgs args_;
  std::string name_;
  std::string categories_;
  std::string process_name_;
  std::string thread_name_;
  bool has_global_id_ = false;
};

}  // namespace

void ReadJsonTrace(const Input& file, SnapshotImport& import) {
  import.BeginFile({file.name, file.source->size()}, "trace-events");
  JsonTraceReader(file, import).Run();
}

}  // namespace tracelode::trace_events
