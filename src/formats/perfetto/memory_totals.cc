#include "formats/perfetto/memory_totals.h"

#include <array>

#include "formats/common/chromium_memory.h"
#include "formats/perfetto/packet_fields.h"

namespace tracelode::perfetto {

// The field numbers are those of memory_graph.proto and process_stats.proto.
void ReadMemoryTotals(const Message& packet, TimeNs time, std::vector<MemoryReading>& readings) {
  enum MemoryPacketField : uint32_t { kMemoryDump = 73 };
  enum DumpField : uint32_t { kPid = 1, kAllocators = 2, kPath = 2, kProcesses = 3, kSize = 4 };
  for (const Message& process : packet.Part(kMemoryDump).Parts(kProcesses)) {
    std::optional<uint64_t> bytes;
    for (const Message& allocator : process.Parts(kAllocators)) {
      if (IsAllocatedTotal(allocator.Text(kPath)))
        bytes = bytes.value_or(0) + allocator.Number(kSize);
    }
    if (bytes)
      readings.push_back({time, static_cast<int32_t>(process.Number(kPid)), kHeapCounter, *bytes});
  }

  constexpr uint32_t kStatsOfProcesses = 1;
  constexpr auto kKilobyteFields =
      std::to_array<std::pair<uint32_t, std::string_view>>({{2, kVirtualCounter},
                                                            {3, kResidentCounter},
                                                            {4, kAnonymousCounter},
                                                            {13, kFootprintCounter}});
  for (const Message& process : packet.Part(kProcessStats).Parts(kStatsOfProcesses)) {
    for (const auto& [field, counter] : kKilobyteFields) {
      if (!process.Has(field)) continue;
      readings.push_back(
          {time, static_cast<int32_t>(process.Number(kPid)), counter, process.Number(field) << 10});
    }
  }
}

}  // namespace tracelode::perfetto
