#include "formats/etl/importers/operation_importer.h"

#include <fmt/core.h>

#include "base/containers/search.h"
#include "formats/etl/importers/clr_importer.h"
#include "formats/etl/importers/network_importer.h"
#include "formats/etl/importers/process_importer.h"

namespace tracelode::etl {

OperationImporter::OperationImporter(std::span<const EtlFile> files, const DecodedFiles& decoded,
                                     SystemEvents& events)
    : files_(files),
      events_(events),
      names_(decoded, events.trace().strings),
      disks_(names_, events),
      file_operations_(names_, events) {
  for (const KeptRecord& kept : decoded.About(Topic::kSampleInterval)) {
    const std::optional<SampleIntervalPayload> change = ParseSampleInterval(kept.Parse());
    if (!change) continue;
    CounterSource& source = sources_[change->source];
    if (source.name.empty()) source.name = change->source_name;
    if (change->interval != 0) source.intervals.emplace_back(kept.time, change->interval);
  }
}

void OperationImporter::Import(const CpuEvent& event, ThreadIndex thread, StackIndex stack) {
  using Family = Operation::Family;
  Record record;
  ParseRecord(event.operation().bytes, record);
  ReplayedOperation operation = {record, files_[event.file].clock, event.time, event.cpu, thread,
                                 stack};
  const Family family = event.operation().family;
  if (!thread.valid() && family > Family::kHardFault && family != Family::kNetwork)
    operation.thread = events_.ThreadAt(event.time, event.pid, kNoId);
  switch (family) {
    case Family::kDisk:
      return disks_.Import(operation);
    case Family::kFile:
      return file_operations_.Import(operation);
    case Family::kHardFault:
      return disks_.ImportHardFault(operation);
    case Family::kPageFault:
      return events_.AddEvent({kPageFaults}, event.time, {operation.thread, stack}, 1);
    case Family::kNetwork:
      return ImportNetworkEvent(operation, events_);
    case Family::kInterrupt:
      return ImportInterrupt(operation);
    case Family::kCounterSample:
      return ImportCounterSample(operation);
    case Family::kAllocationTick:
      return ImportAllocationTick(operation, events_);
  }
}

void OperationImporter::Finish() {
  file_operations_.Finish();
  SortBy(events_.trace().stack_events, &StackEvent::time);
}

// Each is logged at its end, so those that interrupted it have come before.
void OperationImporter::ImportInterrupt(const ReplayedOperation& operation) {
  ByteReader reader(operation.record.payload);
  const TimeNs begin = operation.BeginAt(reader.I64());
  reader.Skip(operation.record.pointer_size);
  if (!events_.IsWhole(reader, "interrupts")) return;
  Cpu& cpu = cpus_[operation.cpu];
  if (!cpu.thread.valid()) {
    cpu.thread =
        events_.trace().threads.Add({.process = events_.ProcessAt(operation.time, kSystemPid),
                                     .name = events_.Text(fmt::format("CPU {}", operation.cpu))});
  }
  TimeNs own_time = operation.time - begin;
  std::vector<TimeRange>& before = cpu.outermost_interrupts;
  for (; !before.empty() && before.back().begin >= begin; before.pop_back())
    own_time = std::max<TimeNs>(own_time - (before.back().end - before.back().begin), 0);
  before.push_back({begin, operation.time});

  const bool is_dpc = !operation.record.Is(KernelEvent::kInterrupt) &&
                      !operation.record.Is(KernelEvent::kMessageInterrupt);
  const SystemEvents::Owner owner = {cpu.thread, operation.stack};
  events_.AddSlice(SliceCategory::kInterrupt, is_dpc ? "DPC" : "Interrupt", before.back(), owner);
  events_.AddEvent({"interrupts", Unit::kNanoseconds}, begin, owner, own_time);
}

void OperationImporter::ImportCounterSample(const ReplayedOperation& operation) {
  ByteReader reader(operation.record.payload);
  reader.Skip(operation.record.pointer_size + 4);  // The address and the thread.
  const uint16_t number = reader.U16();
  if (!events_.IsWhole(reader, "samples of hardware counters")) return;
  CounterSource& source = sources_[number];
  if (source.name.empty()) source.name = fmt::format("pmc-{}", number);
  // The first interval also holds before it was logged.
  const auto* interval =
      LastAtOrBefore(source.intervals, operation.time, &std::pair<TimeNs, uint32_t>::first);
  if (interval == nullptr && !source.intervals.empty()) interval = source.intervals.data();
  events_.AddEvent({source.name}, operation.time, {operation.thread, operation.stack},
                   interval == nullptr ? 1 : interval->second);
}

}  // namespace tracelode::etl
