#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/containers/intern_table.h"
#include "base/containers/prefix_tree.h"
#include "base/containers/table.h"
#include "trace/model/code.h"
#include "trace/model/command_end.h"
#include "trace/model/counters.h"
#include "trace/model/events.h"
#include "trace/model/heap.h"
#include "trace/model/heap_graph.h"
#include "trace/model/indexes.h"
#include "trace/model/problems.h"
#include "trace/model/program_text.h"
#include "trace/model/stack_events.h"
#include "trace/model/string_pool.h"
#include "trace/model/symbols.h"
#include "trace/model/time.h"
#include "trace/model/virtual_memory.h"

namespace tracelode {

// A process or thread id as the system gave it. Systems reuse them, so they identify nothing.
using OsId = int64_t;
constexpr OsId kUnknownOsId = -1;

struct Process {
  OsId pid = kUnknownOsId;
  OsId parent_pid = kUnknownOsId;
  StringIndex name;
  StringIndex command_line;
  TimeRange lifetime;
  StringIndex role;  // In a browser, such as "renderer".
  StringIndex site;  // Whose pages a renderer ran.

  bool operator==(const Process&) const = default;
};

struct Thread {
  OsId tid = kUnknownOsId;
  ProcessIndex process;
  StringIndex name;
  TimeRange lifetime;

  bool operator==(const Thread&) const = default;
};

struct SourceFile {
  std::string name;
  uint64_t size = 0;
};

// How many records of one type the files hold, whether or not they were understood.
struct EventCount {
  std::optional<uint16_t> id;
  uint8_t opcode = 0;
  uint64_t count = 0;
};

struct EventProvider {
  std::string id;
  std::string name;  // Empty if the trace does not say.
  std::vector<EventCount> events;

  uint64_t RecordCount() const;
};

struct WallTime {
  int64_t unix_seconds = 0;
  uint32_t nanoseconds = 0;

  static WallTime OfUnixNanoseconds(uint64_t time) {
    return {static_cast<int64_t>(time / kSecond), static_cast<uint32_t>(time % kSecond)};
  }
};

// Facts about the recording as a whole.
struct Recording {
  std::string format;
  std::vector<SourceFile> files;
  // What a saved trace was first read from.
  std::string original_format;
  std::vector<SourceFile> original_files;
  std::string system;
  std::string host;
  uint32_t cpu_count = 0;
  std::optional<WallTime> start;
  // What the monotonic clock or the performance counter read at the start, in nanoseconds.
  std::optional<uint64_t> clock_origin;
  TimeNs duration = 0;
  uint64_t records = 0;
  std::vector<EventProvider> providers;  // The busiest first.
  CommandEnd command_end;
  // The events of some times were dropped on purpose, as by --keep-last or an export of a part.
  bool is_excerpt = false;

  // That of the files that it first came from, or "linux" for a recording of ours there.
  const std::string& source_format() const { return format == "tlode" ? original_format : format; }
};

using StackTree = PrefixTree<StackIndex, FrameIndex>;  // Outermost frame first.

// Everything known about one recording, in no file format's terms. Importers fill it, mostly
// through the trackers; after that, symbols, label frames and problems may be added, and runs
// joined. A new table needs its description in schema.h.
struct Trace {
  Recording recording;
  StringPool strings;
  Table<ProcessIndex, Process> processes;
  Table<ThreadIndex, Thread> threads;
  InternTable<ModuleIndex, Module> modules;
  std::vector<ModuleLoad> module_loads;
  InternTable<JitFunctionIndex, JitFunction> jit_functions;
  InternTable<FrameIndex, Frame> frames;
  StackTree stacks;
  Symbols symbols;
  ProgramText program_text;
  SampleTable samples;
  WaitTable waits;
  MarkerTable markers;
  InternTable<StackEventTypeIndex, StackEventType> stack_event_types;
  Column<StackEvent> stack_events;
  HeapTables heap;
  GraphTables graphs;
  VmTables vm;
  CounterTables counters;
  ProblemList problems;

  // From the start to just after the last moment, so that it holds an event at that moment.
  TimeRange Extent() const;
  // "unknown" if the trace does not name it.
  std::string_view ProcessName(ProcessIndex process) const;
  // The name, and then any role and site.
  std::string ProcessTitle(ProcessIndex process) const;
  // "TITLE (PID)"
  std::string ProcessLabel(ProcessIndex process) const;
  // "NAME (TID)", or "thread TID" if it has no name.
  std::string ThreadLabel(ThreadIndex thread) const;
  // "THREAD in PROCESS"
  std::string ThreadInProcess(ThreadIndex thread) const;
  std::string_view ModuleName(ModuleIndex module) const;
  CodeKind KindOf(const Frame& frame) const;
  // It also knows an engine's builtins by their symbols.
  CodeKind KindOf(FrameIndex frame) const;
  // As it is in its source: its original, if a source map gave one.
  const JitFunction& SourceOf(JitFunctionIndex function) const;
  // A stack of which nothing is known, or the root of one whose outer part is missing.
  StackIndex TruncatedStack() { return stacks.Extend({}, frames.Intern(Frame::Truncated())); }
  // For each module, the first with its name and identity. One file can have several paths.
  Table<ModuleIndex, ModuleIndex> FirstOfEachBuild() const;
};

}  // namespace tracelode
