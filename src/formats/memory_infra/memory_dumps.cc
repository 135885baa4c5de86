#include "formats/memory_infra/memory_dumps.h"

#include <map>

#include "base/containers/search.h"
#include "formats/common/chromium_memory.h"
#include "formats/memory_infra/heap_dump.h"

namespace tracelode::memory_infra {
namespace {

using json::Member;

std::optional<uint64_t> AllocatedBytes(const json::Value& allocators) {
  if (!allocators.is_object()) return std::nullopt;
  std::optional<uint64_t> total;
  for (const auto& [path, allocator] : allocators.get_ref<const json::Value::object_t&>()) {
    if (!IsAllocatedTotal(path)) continue;
    const auto bytes = HexNumberOf(Member(Member(Member(allocator, "attrs"), "size"), "value"));
    if (bytes) total = total.value_or(0) + *bytes;
  }
  return total;
}

}  // namespace

void MemoryDumps::Add(TimeNs time, OsId pid, std::string_view text) {
  has_dumps_ = true;
  const json::Value dumps = json::Parse(text);
  const json::Value& totals = Member(dumps, "process_totals");
  for (const auto& [key, counter] : {std::pair("resident_set_bytes", kResidentCounter),
                                     std::pair("private_footprint_bytes", kFootprintCounter)}) {
    if (const auto bytes = HexNumberOf(Member(totals, key)))
      import_.AddReading(time, pid, counter, *bytes);
  }
  if (const auto bytes = AllocatedBytes(Member(dumps, "allocators")))
    import_.AddReading(time, pid, kHeapCounter, *bytes);

  const ProcessIndex process = import_.ProcessAt(time, pid);
  // Invalid UTF-8 has made the parsing fail, so dumping cannot.
  if (const json::Value& heaps = Member(dumps, "heaps_v2"); heaps.is_object())
    parts_.push_back({time, process, true, heaps.dump()});
  if (const json::Value& maps = Member(dumps, "process_mmaps"); maps.is_object())
    parts_.push_back({time, process, false, maps.dump()});
}

// Events are in no order, and the regions of a dump may be in another event than its heaps.
bool MemoryDumps::Finish() {
  SortBy(parts_, [](const Part& part) { return std::pair(part.time, part.is_heaps); });
  std::map<ProcessIndex, HeapDumps> processes;
  for (const Part& part : parts_) {
    HeapDumps& dumps = processes.try_emplace(part.process, import_, part.process).first->second;
    const json::Value content = json::Parse(part.content);
    if (part.is_heaps) {
      dumps.AddDump(part.time, content);
    } else {
      dumps.AddRegions(content);
    }
  }
  return has_dumps_;
}

}  // namespace tracelode::memory_infra
