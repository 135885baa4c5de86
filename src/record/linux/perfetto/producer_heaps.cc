#include "record/linux/perfetto/producer_heaps.h"

#include <fmt/core.h>

#include "record/linux/perfetto/shim_entries.h"

namespace tracelode::record {

std::optional<MessageWriter> ProducerHeaps::ConfigFor(std::string_view data_source) const {
  enum Field : uint32_t { kName = 1, kChromeConfig = 101, kTraceConfig = 1 };
  if (data_source == perfetto::kHeapDataSource) return perfetto::HeapSourceConfig(interval_);
  if (data_source != "org.chromium.memory_instrumentation") return std::nullopt;
  // The lightest kind of dump has the allocators' totals.
  const std::string dumps = fmt::format(
      R"({{"included_categories":["disabled-by-default-memory-infra"],"excluded_categories":["*"],)"
      R"("memory_dump_config":{{"triggers":[{{"mode":"background","type":"periodic_interval",)"
      R"("min_time_between_dumps_ms":{}}}]}}}})",
      perfetto::kMillisecondsBetweenSnapshots);
  return MessageWriter()
      .Add(kName, data_source)
      .Add(kChromeConfig, MessageWriter().Add(kTraceConfig, dumps));
}

void ProducerHeaps::Add(const perfetto::NativeSnapshot& snapshot, const perf::ProcessState& process,
                        const std::function<ThreadIndex(OsId)>& thread_of) {
  if (snapshot.time >= stopped_at_) return;
  sampler_.Learn(snapshot, [&](const std::string& debug_id) {
    std::vector<AddressRange> entries;
    session_.binaries().ForEach([&](const perf::Binary& binary) {
      if (binary.elf && trace_.strings[trace_.modules[binary.module].debug_id] == debug_id)
        entries = ShimEntriesOf(*binary.elf);
    });
    return entries;
  });
  processes_
      .try_emplace(process.index, trace_, tracker_, process.index, interval_, process.jit_names)
      .first->second.Add(snapshot, sampler_, thread_of, problems_);
}

void ProducerHeaps::Add(const perfetto::MemoryReading& reading) {
  const std::shared_ptr<perf::ProcessState> process = session_.tasks().FindProcess(reading.pid);
  if (!process || reading.counter != kHeapCounter || reading.time >= stopped_at_) return;
  counters_.Set(
      trace_.counters.counters.Intern({process->index, trace_.strings.Intern(kHeapCounter)}),
      reading.time, static_cast<int64_t>(reading.bytes));
}

ThreadIndex ProducerHeaps::ThreadOfIsolate(const std::string& tag) const {
  const auto known = isolates_.find(tag);
  return known == isolates_.end() ? ThreadIndex() : known->second;
}

}  // namespace tracelode::record
