#include "formats/etl/importers/counter_importer.h"

#include <vector>

#include "formats/common/reported.h"
#include "formats/etl/etl_problems.h"
#include "trace/trackers/counter_tracker.h"

namespace tracelode::etl {
namespace {

struct ProcessSizes {
  uint32_t pid = 0;
  uint64_t working_set = 0;
  uint64_t commit = 0;
  uint64_t virtual_size = 0;
};

// These two return whether the payload was whole.
bool ParseProcessCounters(const Record& record, std::vector<ProcessSizes>& all) {
  constexpr size_t kPeakCount = 5;
  ByteReader reader(record.payload);
  ProcessSizes sizes = {reader.U32()};
  reader.Skip(12 + kPeakCount * record.pointer_size);
  sizes.virtual_size = reader.Pointer(record.pointer_size);
  sizes.working_set = reader.Pointer(record.pointer_size);
  sizes.commit = reader.Pointer(record.pointer_size);
  if (reader.ok()) all.push_back(sizes);
  return reader.ok();
}

bool ParseWorkingSets(const Record& record, std::vector<ProcessSizes>& all) {
  constexpr uint64_t kPageSize = 4096;
  ByteReader reader(record.payload);
  const auto pages = [&] { return reader.Pointer(record.pointer_size) * kPageSize; };
  const uint32_t count = reader.U32();
  for (uint32_t i = 0; i < count && reader.ok(); ++i) {
    const ProcessSizes sizes = {reader.U32(), pages(), pages(), pages()};
    reader.Skip((record.version >= 2 ? 5 : 1) * record.pointer_size);
    if (reader.ok()) all.push_back(sizes);
  }
  return reader.ok();
}

void ImportReportedCounter(const KeptRecord& kept, ProcessTracker& processes,
                           CounterTracker& counters, Trace& trace) {
  const Record record = kept.Parse();
  ByteReader reader(record.payload);
  const int64_t value = reader.I64();
  const bool is_bytes = reader.U32() != 0;
  const std::string name = ReadNarrowText(reader);
  if (!reader.ok()) return trace.problems.Add(kMalformedRecords, 1, "reported counters");
  const ProcessIndex process = processes.ProcessAt(kept.time, ToOsId(record.pid));
  counters.SetChange(ReportedCounter(process, name, is_bytes, trace), kept.time, value);
}

}  // namespace

void ImportCounters(const DecodedFiles& decoded, ProcessTracker& processes, Trace& trace) {
  CounterTracker counters(trace.counters);
  for (const KeptRecord& kept : decoded.About(Topic::kReportedCounter)) {
    if (kept.time <= trace.recording.duration)
      ImportReportedCounter(kept, processes, counters, trace);
  }
  std::vector<ProcessSizes> all;
  for (const KeptRecord& kept : decoded.About(Topic::kProcessSizes)) {
    const Record record = kept.Parse();
    // The closing rundown stands for the end, and may be a process's only reading.
    const TimeNs time = std::min(kept.time, trace.recording.duration);
    if (time != kept.time && !record.Is(KernelEvent::kProcessCountersAtEnd)) continue;
    all.clear();
    const bool is_whole = record.source == RecordSource::kKernel ? ParseProcessCounters(record, all)
                                                                 : ParseWorkingSets(record, all);
    trace.problems.Add(kMalformedRecords, is_whole ? 0 : 1, "memory counters");
    for (const ProcessSizes& sizes : all) {
      // A process that has ended has only its peaks left.
      if (sizes.working_set == 0 && sizes.commit == 0) continue;
      const ProcessIndex process = processes.ProcessAt(kept.time, ToOsId(sizes.pid));
      for (const auto& [name, bytes] : {std::pair(kResidentCounter, sizes.working_set),
                                        std::pair(kCommittedCounter, sizes.commit),
                                        std::pair(kVirtualCounter, sizes.virtual_size)}) {
        counters.Set(trace.counters.counters.Intern({process, trace.strings.Intern(name)}), time,
                     static_cast<int64_t>(std::min<uint64_t>(bytes, INT64_MAX)));
      }
    }
  }
}

}  // namespace tracelode::etl
