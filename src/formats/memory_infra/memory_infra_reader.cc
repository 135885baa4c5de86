#include "formats/memory_infra/memory_infra_reader.h"

#include <fmt/core.h>

#include <map>

#include "base/containers/search.h"
#include "base/error.h"
#include "formats/common/chromium_memory.h"
#include "formats/memory_infra/heap_dump.h"

namespace tracelode::memory_infra {
namespace {

using json::Member;
using json::TextOf;

constexpr ProblemKind kCutJsonTrace = {"truncated_file",
                                       "JSON traces that are cut short or damaged",
                                       "The events before that were read."};

OsId IdIn(const json::Value& event, const char* key) {
  const json::Value& id = Member(event, key);
  return id.is_number() ? json::ScaledNumberOf(id, 1) : kUnknownOsId;
}

class MemoryInfraImport {
 public:
  explicit MemoryInfraImport(SnapshotImport& import) : import_(import) {}

  void Read(const json::Value& event) {
    const std::string_view phase = TextOf(Member(event, "ph"));
    import_.trace().recording.records += phase.empty() ? 0 : 1;
    if (phase == "v") ReadDump(event);
    if (phase != "M") return;
    const std::string_view name = TextOf(Member(Member(event, "args"), "name"));
    if (Member(event, "name") == "process_name") import_.NameProcess(IdIn(event, "pid"), name);
  }

  // Events are in no order, and the regions of a dump may be in another event than its heaps.
  bool Finish() {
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

 private:
  struct Part {
    TimeNs time = 0;
    ProcessIndex process;
    bool is_heaps = false;
    std::string content;  // As text, which takes a tenth of the memory of its tree.
  };

  void ReadDump(const json::Value& event) {
    constexpr double kMicrosecond = 1000;
    has_dumps_ = true;
    const OsId pid = IdIn(event, "pid");
    const TimeNs time = import_.TimeOf(json::ScaledNumberOf(Member(event, "ts"), kMicrosecond));
    const json::Value& dumps = Member(Member(event, "args"), "dumps");

    const json::Value& totals = Member(dumps, "process_totals");
    for (const auto& [key, counter] : {std::pair("resident_set_bytes", kResidentCounter),
                                       std::pair("private_footprint_bytes", kFootprintCounter)}) {
      if (const auto bytes = HexNumberOf(Member(totals, key)))
        import_.AddReading(time, pid, counter, *bytes);
    }
    if (const auto bytes = AllocatedBytes(Member(dumps, "allocators"))) {
      import_.AddReading(time, pid, kHeapCounter, *bytes);
    }

    const ProcessIndex process = import_.ProcessAt(time, pid);
    if (const json::Value& heaps = Member(dumps, "heaps_v2"); heaps.is_object()) {
      parts_.push_back({time, process, true, heaps.dump()});
    }
    if (const json::Value& maps = Member(dumps, "process_mmaps"); maps.is_object()) {
      parts_.push_back({time, process, false, maps.dump()});
    }
  }

  static std::optional<uint64_t> AllocatedBytes(const json::Value& allocators) {
    if (!allocators.is_object()) return std::nullopt;
    std::optional<uint64_t> total;
    for (const auto& [path, allocator] : allocators.get_ref<const json::Value::object_t&>()) {
      if (!IsAllocatedTotal(path)) continue;
      const auto bytes = HexNumberOf(Member(Member(Member(allocator, "attrs"), "size"), "value"));
      if (bytes) total = total.value_or(0) + *bytes;
    }
    return total;
  }

  SnapshotImport& import_;
  std::vector<Part> parts_;
  bool has_dumps_ = false;
};

}  // namespace

void ReadMemoryInfra(const Input& file, SnapshotImport& import) {
  import.BeginFile({file.name, file.source->size()}, "memory-infra");
  MemoryInfraImport reader(import);
  const bool is_whole =
      json::ForEachListedObject(file, [&](const json::Value& event) { reader.Read(event); });
  if (!reader.Finish()) {
    throw Error(fmt::format("{} is a JSON trace {}, which are what Tracelode reads from one",
                            file.name,
                            is_whole ? "without memory dumps"
                                     : "that is cut short or damaged before any memory dumps"));
  }
  import.trace().problems.Add(kCutJsonTrace, is_whole ? 0 : 1, file.name);
}

}  // namespace tracelode::memory_infra
