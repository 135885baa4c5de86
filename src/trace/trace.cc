#include "trace/trace.h"

#include <fmt/core.h>

#include "base/text.h"

namespace tracelode {

void SampleTable::Reserve(size_t rows) {
  time.reserve(rows);
  thread.reserve(rows);
  stack.reserve(rows);
  period_ns.reserve(rows);
  cpu.reserve(rows);
  flags.reserve(rows);
}

uint64_t EventProvider::RecordCount() const {
  uint64_t total = 0;
  for (const EventCount& event : events) total += event.count;
  return total;
}

std::string_view Trace::ProcessName(ProcessIndex process) const {
  const StringIndex name = processes[process].name;
  return name.valid() ? strings[name] : "unknown";
}

std::string Trace::ProcessLabel(ProcessIndex process) const {
  return fmt::format("{} ({})", ProcessName(process), processes[process].pid);
}

std::string Trace::ThreadLabel(ThreadIndex thread) const {
  const Thread& row = threads[thread];
  if (!row.name.valid()) return fmt::format("thread {}", row.tid);
  return fmt::format("{} ({})", strings[row.name], row.tid);
}

std::string_view Trace::ModuleName(ModuleIndex module) const {
  return BaseName(strings[modules[module].path]);
}

}  // namespace tracelode
