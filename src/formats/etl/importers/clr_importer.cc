#include "formats/etl/importers/clr_importer.h"

#include <array>
#include <map>

#include "trace/trackers/counter_tracker.h"

namespace tracelode::etl {
namespace {

enum ClrGcEvent : uint16_t {
  kGcStart = 1,
  kGcEnd = 2,
  kRestarted = 3,
  kHeapSizes = 4,
  kSuspending = 9
};

class CollectionImporter {
 public:
  explicit CollectionImporter(SystemEvents& events)
      : events_(events), counters_(events.trace().counters) {}

  void Import(TimeNs time, const Record& record) {
    ByteReader reader(record.payload);
    const ThreadIndex thread = events_.ThreadAt(time, record.pid, record.tid);
    const ProcessIndex process = events_.trace().threads[thread].process;
    if (record.id == kGcStart) {
      const uint32_t number = reader.U32();
      const Collection begun = {time, thread, reader.U32(), reader.U32(), reader.U32()};
      // Some versions of the runtime log each start twice.
      if (reader.ok()) collections_.try_emplace({process, number}, begun);
    } else if (record.id == kGcEnd) {
      if (const auto begun = collections_.extract({process, reader.U32()}))
        AddCollection(begun.mapped(), time);
    } else if (record.id == kSuspending) {
      pauses_[thread] = {time, reader.U32()};
    } else if (record.id == kRestarted) {
      if (const auto begun = pauses_.extract(thread)) AddPause(begun.mapped(), thread, time);
    } else {
      AddHeapSize(time, process, record, reader);
    }
    events_.IsWhole(reader, "the CLR's collections");
  }

 private:
  struct Collection {
    TimeNs time = 0;
    ThreadIndex thread;
    uint64_t generation = 0;
    uint32_t reason = 0;
    uint32_t type = 0;
  };

  struct Pause {
    TimeNs time = 0;
    uint32_t reason = 0;
  };

  void AddCollection(const Collection& collection, TimeNs end) {
    constexpr auto kReasons =
        std::to_array<std::string_view>({"small allocation", "induced", "low memory", "empty",
                                         "large allocation", "out of space", "out of space"});
    // The thread that starts a background collection goes on with its own work.
    constexpr uint32_t kBackground = 1;
    const bool is_background = collection.type == kBackground;
    events_.AddSlice(
        is_background ? SliceCategory::kNone : SliceCategory::kGc,
        is_background ? "CLR background collection" : "CLR collection", {collection.time, end},
        {collection.thread},
        {{"generation", collection.generation},
         {"reason", events_.Text(collection.reason < kReasons.size() ? kReasons[collection.reason]
                                                                     : "other")}});
  }

  void AddPause(const Pause& pause, ThreadIndex thread, TimeNs end) {
    enum Reason : uint32_t { kForGc = 1, kToPrepareGc = 6 };
    const bool is_for_gc = pause.reason == kForGc || pause.reason == kToPrepareGc;
    events_.AddSlice(is_for_gc ? SliceCategory::kGc : SliceCategory::kNone,
                     is_for_gc ? "CLR GC pause" : "CLR suspension", {pause.time, end}, {thread});
  }

  void AddHeapSize(TimeNs time, ProcessIndex process, const Record& record, ByteReader& reader) {
    // Three generations and the large objects, each with its size and what was promoted.
    uint64_t bytes = 0;
    for (int part = 0; part < 4; ++part) {
      bytes += reader.U64();
      reader.Skip(8);
    }
    if (record.version >= 2) {
      reader.Skip(30);  // Finalizers and handles, before the pinned objects.
      bytes += reader.U64();
    }
    if (!reader.ok()) return;
    counters_.Set(
        events_.trace().counters.counters.Intern({process, events_.Text(kClrHeapCounter)}), time,
        static_cast<int64_t>(std::min<uint64_t>(bytes, INT64_MAX)));
  }

  SystemEvents& events_;
  CounterTracker counters_;
  std::map<std::pair<ProcessIndex, uint32_t>, Collection> collections_;  // By their number.
  std::map<ThreadIndex, Pause> pauses_;
};

}  // namespace

bool IsClrGcEvent(const Record& record) {
  return ((record.id >= kGcStart && record.id <= kHeapSizes) || record.id == kSuspending) &&
         record.provider == kClrProvider;
}

void ImportClrCollections(std::span<const KeptRecord> records, SystemEvents& events) {
  CollectionImporter importer(events);
  for (const KeptRecord& kept : records) {
    if (kept.time <= events.trace().recording.duration) importer.Import(kept.time, kept.Parse());
  }
}

void ImportAllocationTick(const ReplayedOperation& operation, SystemEvents& events) {
  constexpr SystemEvents::Metric kAllocations = {"clr-allocations", Unit::kBytes, "type"};
  const Record& record = operation.record;
  ByteReader reader(record.payload);
  uint64_t bytes = reader.U32();
  StringIndex type;
  if (record.version >= 2) {
    reader.Skip(6);  // The kind of heap, and the runtime's instance.
    bytes = reader.U64();
    reader.Skip(record.pointer_size);
    type = events.Text(ReadWideText(reader));
  }
  if (events.IsWhole(reader, "the CLR's allocation ticks"))
    events.AddEvent(kAllocations, operation.time, {operation.thread, operation.stack}, bytes, type);
}

}  // namespace tracelode::etl
