#pragma once

#include <memory>

#include "formats/perf/event_queue.h"
#include "trace/code/live_code_resolver.h"
#include "trace/model/trace.h"

namespace tracelode::perf {

// What outlasts a process, to explain its unnamed frames.
struct RuntimeHints {
  std::weak_ptr<LiveCodeResolver> names;
  const ProblemKind* cause = nullptr;
  bool had_names = false;
  bool has_gecko = false;
  bool has_injected_code = false;
};

// Turns each process's count of truncated and unnamed stacks into problems with the likely cause.
class StackProblems {
 public:
  explicit StackProblems(const Trace& trace) : trace_(trace) {}

  RuntimeHints& HintsOf(ProcessIndex process) { return hints_.GrowTo(process); }
  // Gecko's profiler has named Firefox's scripts.
  void NoteGeckoStacks() { has_gecko_stacks_ = true; }

  // Any recording of a JIT has a few strays: samples in a stub or a half-built frame. They show as
  // [truncated] or as addresses, and nothing would mend them.
  void Report(const EventQueue& events, bool ignores_strays, ProblemList& problems) const;

 private:
  const ProblemKind& CauseOfUnnamedCode(ProcessIndex process) const;

  const Trace& trace_;
  Table<ProcessIndex, RuntimeHints> hints_;
  bool has_gecko_stacks_ = false;
};

}  // namespace tracelode::perf
