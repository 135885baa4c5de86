#include "formats/etl/importers/process_importer.h"

#include "base/text/text.h"
#include "formats/etl/etl_problems.h"
#include "formats/etl/records/payloads.h"

namespace tracelode::etl {

Observation ObservationOf(const Record& record) {
  enum Opcode : uint8_t { kStart = 1, kEnd = 2, kLoad = 10 };
  if (record.opcode == kStart || record.opcode == kLoad) return Observation::kStart;
  return record.opcode == kEnd ? Observation::kEnd : Observation::kPresent;
}

void ImportProcessesAndThreads(const DecodedFiles& decoded, ProcessTracker& processes,
                               Trace& trace) {
  // All processes first: an end rundown can be the only word of one whose threads came earlier.
  for (const KeptRecord& kept : decoded.About(Topic::kProcess)) {
    const Record record = kept.Parse();
    if (const std::optional<ProcessPayload> process = ParseProcess(record)) {
      processes.ObserveProcess(ObservationOf(record), kept.time,
                               {ToOsId(process->pid), ToOsId(process->parent_pid), process->name,
                                process->command_line, process->key});
    } else {
      trace.problems.Add(kMalformedRecords, 1, "process events");
    }
  }

  for (const KeptRecord& kept : decoded.About(Topic::kThread)) {
    const Record record = kept.Parse();
    if (const std::optional<ThreadPayload> thread = ParseThread(record)) {
      const ThreadIndex index = processes.ObserveThread(ObservationOf(record), kept.time,
                                                        ToOsId(thread->pid), ToOsId(thread->tid));
      if (!thread->name.empty()) trace.threads[index].name = trace.strings.Intern(thread->name);
    } else {
      trace.problems.Add(kMalformedRecords, 1, "thread events");
    }
  }
}

void NameRemainingProcesses(Trace& trace) {
  for (const ModuleLoad& load : trace.module_loads) {
    if (!load.process.valid() || trace.processes[load.process].name.valid()) continue;
    const std::string_view file = trace.ModuleName(load.module);
    if (AsciiLower(file).ends_with(".exe")) {
      trace.processes[load.process].name = trace.strings.Intern(file);
    }
  }
  for (const ProcessIndex index : trace.processes.indexes()) {
    Process& process = trace.processes[index];
    if (process.name.valid()) continue;
    if (process.pid == kIdleId) process.name = trace.strings.Intern("Idle");
    if (process.pid == kSystemPid) process.name = trace.strings.Intern("System");
  }
}

}  // namespace tracelode::etl
