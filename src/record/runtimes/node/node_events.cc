#include "record/runtimes/node/node_events.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "base/text/text.h"
#include "base/text/units.h"
#include "probe/node/v8_events.h"
#include "record/linux/probe/call_probe.h"
#include "trace/engines/event_names.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kNoV8Log = {
    "node_events_missing", "Node threads whose deoptimisations, and perhaps GC pauses, are missing",
    "Deoptimisations need V8's log, which is left alone if you give Node a flag such as --prof or "
    "--trace-deopt. Both need a Node for glibc that may load addons, and lib/tracelode."};

// By v8::GCType, with the names that V8's trace events have.
std::string_view NameOfCollection(uint64_t type) {
  enum Type : uint64_t { kScavenge = 1, kMinorMarkSweep = 2, kMarkCompact = 4, kMarking = 8 };
  if (type == kScavenge || type == kMinorMarkSweep) return "MinorGC";
  if (type == kMarkCompact) return "MajorGC";
  return type == kMarking ? "V8.GCIncrementalMarkingStart" : "V8.GCWeakCallbacks";
}

uint64_t TakeNumber(std::string_view& fields) {
  return ParseDecimal(TakeUntil(fields, ',')).value_or(0);
}

TimeNs TakeLogTime(std::string_view& fields) {
  return TimeSince(0, TakeNumber(fields) * 1000);
}

}  // namespace

void LinkNodeAddon(const Launch& launch, std::string_view name) {
  std::error_code ignored;  // The script goes on without it.
  std::filesystem::create_symlink(LibraryFolder() / probe::kNodeAddonName,
                                  std::filesystem::path(launch.folder) / name, ignored);
}

void AskForNodeEvents(const Launch& launch) {
  LinkNodeAddon(launch, probe::kNodeAddonName);
}

// The process is about to let go of its names.
void NodeEvents::OnProcessEnd(const std::shared_ptr<perf::ProcessState>& process) {
  if (process->generates_code) OpenNewFiles();
}

void NodeEvents::Poll(TimeNs /*now*/, bool is_slow_poll) {
  if (!is_slow_poll) return;
  OpenNewFiles();
  for (auto isolate = isolates_.begin(); isolate != isolates_.end();) {
    isolate->lines.ForEachNewLine([&](std::string_view line) { ReadLine(line, *isolate); });
    const bool has_ended = trace_.threads[isolate->thread].lifetime.end != kAfterTrace;
    isolate = has_ended ? isolates_.erase(isolate) : std::next(isolate);
  }
}

void NodeEvents::OpenNewFiles() {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder_, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::filesystem::path& path = entry->path();
    if (path.extension() != probe::kV8EventsEnding) continue;
    const perf::ThreadState* thread = tasks_.Find(path.stem().native());
    // The kernel's record of a new thread may be still to come.
    if (thread == nullptr) continue;
    if (SharedSource file = TryOpenGrowingFile(path))
      isolates_.push_back(
          {jitdump::LineFollower(std::move(file)), thread->index, thread->process->jit_names});
    unlink(path.c_str());
  }
}

void NodeEvents::ReadLine(std::string_view line, Isolate& isolate) {
  const std::string_view kind = TakeUntil(line, ',');
  if (kind == probe::kGcLine) {
    const TimeNs begin = TimeSince(origin_, TakeNumber(line));
    const TimeNs end = TimeSince(origin_, TakeNumber(line));
    session_.AddMarker({begin, end},
                       SliceOf(isolate, NameOfCollection(TakeNumber(line)), SliceCategory::kGc));
  } else if (kind == "code-deopt" && isolate.log_start) {
    ReadDeoptimisation(line, isolate);
  } else if (kind == "map-create" && !isolate.first_map_time) {
    isolate.first_map_time = TakeLogTime(line);
  } else if (kind == probe::kClockLine && isolate.first_map_time) {
    isolate.log_start = TimeSince(origin_, TakeNumber(line)) - *isolate.first_map_time;
  } else if (kind == probe::kClockLine || kind == probe::kNoLogLine) {
    problems_.Add(kNoV8Log, 1, trace_.ProcessLabel(trace_.threads[isolate.thread].process));
  }
}

// As "TIME,SIZE,0xCODE,INLINING,OFFSET,KIND,<PLACE>,REASON". V8 escapes the commas in texts.
void NodeEvents::ReadDeoptimisation(std::string_view fields, const Isolate& isolate) {
  const TimeNs time = *isolate.log_start + TakeLogTime(fields);
  TakeUntil(fields, ',');
  std::string_view code = TakeUntil(fields, ',');
  TakePrefix(code, "0x");
  TakeUntil(fields, ',');
  TakeUntil(fields, ',');
  MarkerEvent marker = SliceOf(isolate, "V8.DeoptimizeCode", SliceCategory::kDeoptimisation);
  const std::string_view kind = TakeUntil(fields, ',');
  // Running code leaves lazily once it has been invalidated, which has a line with the reason.
  if (kind == "deopt-lazy") return;
  AddField("kind", kind, marker);
  std::string_view place = TakeUntil(fields, ',');
  if (TakePrefix(place, "<")) AddField("place", TakeUntil(place, '>'), marker);
  AddField("reason", fields, marker);
  deoptimisations_.push_back({time, ParseHex(code).value_or(0), isolate.names, std::move(marker)});
}

void NodeEvents::Release(TimeNs named_until) {
  const auto is_due = [&](const Deoptimisation& event) { return event.time < named_until; };
  for (Deoptimisation& event : deoptimisations_) {
    if (!is_due(event)) continue;
    const FrameIndex frame = event.names->Name(event.code, event.time, trace_).frame;
    if (frame.valid()) {
      event.marker.stack = trace_.stacks.Extend({}, frame);
      const JitFunction& function = trace_.jit_functions[trace_.frames[frame].jit_function()];
      event.marker.fields.push_back({trace_.strings.Intern("function"), function.name});
    }
    session_.AddMarker({event.time, event.time}, event.marker);
  }
  std::erase_if(deoptimisations_, is_due);
}

MarkerEvent NodeEvents::SliceOf(const Isolate& isolate, std::string_view name,
                                SliceCategory category) {
  return {.thread = isolate.thread,
          .provider = trace_.strings.Intern(kV8Events),
          .name = trace_.strings.Intern(name),
          .category = category};
}

void NodeEvents::AddField(std::string_view key, std::string_view text, MarkerEvent& marker) {
  marker.fields.push_back({trace_.strings.Intern(key), trace_.strings.Intern(AsFieldText(text))});
}

}  // namespace tracelode::record
