#pragma once

#include <string_view>
#include <tuple>
#include <type_traits>

#include "trace/model/column_roles.h"
#include "trace/model/trace.h"

// Each table of the model, described once. Saving, reading, extracting, scrubbing, shifting,
// labelling, dropping and SQL all work from these descriptions.
//
// .tlode files hold each table's columns in this order, so a new one goes at the end, with kLater.
// Strings, modules, frames and stacks are not here: they are what these tables refer to.
namespace tracelode::schema {

struct Processes {
  static constexpr TableInfo kInfo = {"processes", "PROC", Rows::kLifetimes, Sql::kDerived};
  using Row = Process;
  using Key = ProcessIndex;
  static auto& In(auto& trace) { return trace.processes; }
  static void Columns(auto& row, auto&& visit) {
    visit(Number{"pid", kDelta | kIdentifier}, row.pid);
    visit(Number{"parent_pid", kDelta | kIdentifier}, row.parent_pid);
    visit(Text{"name", kDelta}, row.name);
    visit(Text{"command_line", kDelta, Privacy::kPrivate}, row.command_line);
    visit(Lifetime{}, row.lifetime);
    visit(Text{"role", kLater}, row.role);
    visit(Text{"site", kLater, Privacy::kPrivate}, row.site);
  }
};

struct Threads {
  static constexpr TableInfo kInfo = {"threads", "THRD", Rows::kLifetimes, Sql::kDerived};
  using Row = Thread;
  using Key = ThreadIndex;
  static auto& In(auto& trace) { return trace.threads; }
  static void Columns(auto& row, auto&& visit) {
    visit(Number{"tid", kDelta | kIdentifier}, row.tid);
    visit(Reference{"process_id", kDelta}, row.process);
    visit(Text{"name", kDelta, Privacy::kChosenName, "thread"}, row.name);
    visit(Lifetime{}, row.lifetime);
  }
};

struct ModuleLoads {
  static constexpr TableInfo kInfo = {"module_loads", "LOAD", Rows::kLifetimes, Sql::kDerived};
  using Row = ModuleLoad;
  static auto& In(auto& trace) { return trace.module_loads; }
  static void Columns(auto& row, auto&& visit) {
    visit(Reference{"module_id"}, row.module);
    visit(Reference{"process_id", kDelta | kOptional}, row.process);
    visit(Number{"base"}, row.base);
    visit(Lifetime{}, row.lifetime);
  }
};

struct Samples {
  static constexpr TableInfo kInfo = {"samples", "SAMP", Rows::kCpuEvents, Sql::kDerived};
  using Row = Sample;
  static auto& In(auto& trace) { return trace.samples; }
  static void Columns(auto& row, auto&& visit) {
    visit(Time{"time_ns"}, row.time);
    visit(Reference{"thread_id"}, row.thread);
    visit(Reference{"stack_id", kOptional}, row.stack);
    visit(Number{"period_ns", kDelta | kNotNegative}, row.period_ns);
    visit(Number{"cpu"}, row.cpu);
    visit(Flags{}, row.flags);
  }
};

struct Waits {
  static constexpr TableInfo kInfo = {"waits", "WAIT", Rows::kCpuEvents, Sql::kDerived};
  using Row = Wait;
  static auto& In(auto& trace) { return trace.waits; }
  static void Columns(auto& row, auto&& visit) {
    visit(Time{"start_ns"}, row.begin);
    visit(End{"ready_ns", row.begin}, row.ready);
    visit(End{"end_ns", row.ready}, row.end);
    visit(Reference{"thread_id"}, row.thread);
    visit(Reference{"stack_id", kOptional}, row.stack);
    visit(Text{"reason"}, row.reason);
    visit(Reference{"waker_thread_id", kOptional}, row.waker);
    visit(Reference{"waker_stack_id", kOptional}, row.waker_stack);
    visit(Flags{}, row.flags);
  }
};

struct Markers {
  static constexpr TableInfo kInfo = {"markers", "MARK", Rows::kOtherEvents, Sql::kDerived};
  using Row = Marker;
  static auto& In(auto& trace) { return trace.markers.rows; }
  static void Columns(auto& row, auto&& visit) {
    visit(Time{"start_ns"}, row.time.begin);
    visit(End{"end_ns", row.time.begin}, row.time.end);
    visit(Number{"is_interval"}, row.is_interval);
    visit(Reference{"thread_id"}, row.thread);
    visit(Text{"provider"}, row.provider);
    visit(Text{"name", 0, Privacy::kChosenName, "marker"}, row.name);
    visit(Reference{"stack_id", kOptional}, row.stack);
    visit(Fields{}, row.fields);
    visit(Choice{"category", kLastSliceCategory, kLater}, row.category);
  }
};

struct StackEventTypes {
  static constexpr TableInfo kInfo = {"stack_event_types", "ETYP", Rows::kShared};
  using Row = StackEventType;
  using Key = StackEventTypeIndex;
  static auto& In(auto& trace) { return trace.stack_event_types; }
  static void Columns(auto& row, auto&& visit) {
    visit(Text{"name"}, row.name);
    visit(Choice{"unit", kLastUnit}, row.unit);
    visit(Text{"subject", kLater}, row.subject);
    visit(Number{"is_untimed", kLater}, row.is_untimed);
  }
};

struct StackEvents {
  static constexpr TableInfo kInfo = {"stack_events", "EVNT", Rows::kCpuEvents};
  using Row = StackEvent;
  static auto& In(auto& trace) { return trace.stack_events; }
  static void Columns(auto& row, auto&& visit) {
    visit(Time{"time_ns"}, row.time);
    visit(Reference{"type_id"}, row.type);
    visit(Reference{"thread_id"}, row.thread);
    visit(Reference{"stack_id", kOptional}, row.stack);
    visit(Number{"value", kNotNegative}, row.value);
    visit(Text{"subject", kLater, Privacy::kPrivate}, row.subject);
  }
};

struct Heaps {
  static constexpr TableInfo kInfo = {"heaps", "HEAP", Rows::kShared, Sql::kDerived};
  using Row = Heap;
  using Key = HeapIndex;
  static auto& In(auto& trace) { return trace.heap.heaps; }
  static void Columns(auto& row, auto&& visit) {
    visit(Reference{"process_id", kDelta}, row.process);
    visit(Text{"name", 0, Privacy::kChosenName, "heap"}, row.name);
    visit(Choice{"kind", HeapKind::kAllocationsOnly}, row.kind);
    visit(Choice{"sampling", HeapSampling::kByCount}, row.sampling);
    visit(Number{"interval"}, row.interval);
    visit(Number{"instance"}, row.instance);
  }
};

struct AllocationSites {
  static constexpr TableInfo kInfo = {"allocation_sites", "SITE", Rows::kShared, Sql::kDerived};
  using Row = AllocationSite;
  using Key = SiteIndex;
  static auto& In(auto& trace) { return trace.heap.sites; }
  static void Columns(auto& row, auto&& visit) {
    visit(Reference{"heap_id"}, row.heap);
    visit(Reference{"thread_id"}, row.thread);
    visit(Reference{"stack_id", kDelta | kOptional}, row.stack);
    visit(Number{"count"}, row.count);
    visit(Number{"is_outside"}, row.is_outside);
    visit(Reference{"pool_of", kOptional | kLater}, row.pool_of);
  }
};

struct HeapBlocks {
  static constexpr TableInfo kInfo = {"allocations", "BLOK", Rows::kMemoryEvents, Sql::kDerived};
  using Row = HeapBlock;
  static auto& In(auto& trace) { return trace.heap.blocks; }
  static void Columns(auto& row, auto&& visit) {
    visit(Time{"start_ns"}, row.time);
    visit(Reference{"site_id"}, row.site);
    visit(Number{"size"}, row.size);
    visit(End{"end_ns", row.time, kOptional}, row.freed_at);
  }
};

struct OlderFrees {
  static constexpr TableInfo kInfo = {"older_frees", "OLDF", Rows::kMemoryEvents, Sql::kDerived};
  using Row = OlderFree;
  static auto& In(auto& trace) { return trace.heap.older_frees; }
  static void Columns(auto& row, auto&& visit) {
    visit(Time{"time_ns"}, row.time);
    visit(Reference{"site_id"}, row.site);
  }
};

struct HeapSnapshots {
  static constexpr TableInfo kInfo = {"heap_snapshots", "SNAP", Rows::kMemoryEvents, Sql::kDerived};
  using Row = HeapSnapshot;
  static auto& In(auto& trace) { return trace.heap.snapshots; }
  static void Columns(auto& row, auto&& visit) {
    visit(Time{"time_ns"}, row.time);
    visit(Reference{"heap_id"}, row.heap);
  }
};

struct GraphSnapshots {
  static constexpr TableInfo kInfo = {"heap_graphs", "GRAF", Rows::kMemoryEvents, Sql::kDerived};
  using Row = GraphSnapshot;
  static auto& In(auto& trace) { return trace.graphs.snapshots; }
  static void Columns(auto& row, auto&& visit) {
    visit(Time{"time_ns"}, row.time);
    visit(Reference{"thread_id"}, row.thread);
    visit(Text{"name", 0, Privacy::kChosenName, "snapshot"}, row.name);
    visit(Graph{}, row.graph);
  }
};

struct GraphAllocations {
  static constexpr TableInfo kInfo = {"graph_allocations", "GALC", Rows::kMemoryEvents,
                                      Sql::kDerived};
  using Row = GraphAllocation;
  static auto& In(auto& trace) { return trace.graphs.allocations; }
  static void Columns(auto& row, auto&& visit) {
    visit(Time{"time_ns"}, row.time);
    visit(Reference{"thread_id"}, row.thread);
    visit(Reference{"stack_id", kOptional}, row.stack);
    visit(Number{"key"}, row.key);
    visit(Number{"count"}, row.count);
  }
};

struct VmSpaces {
  static constexpr TableInfo kInfo = {"vm_spaces", "VSPC", Rows::kShared, Sql::kDerived};
  using Row = VmSpace;
  using Key = VmSpaceIndex;
  static auto& In(auto& trace) { return trace.vm.spaces; }
  static void Columns(auto& row, auto&& visit) {
    visit(Reference{"process_id", kDelta}, row.process);
    visit(Choice{"source", VmSource::kProbe}, row.source);
    visit(Number{"limit"}, row.limit);
  }
};

struct VmEvents {
  static constexpr TableInfo kInfo = {"vm_events", "VMEM", Rows::kMemoryEvents, Sql::kDerived};
  using Row = VmEvent;
  static auto& In(auto& trace) { return trace.vm.events; }
  static void Columns(auto& row, auto&& visit) {
    visit(Time{"time_ns"}, row.time);
    visit(Addresses{}, row.addresses);
    visit(Reference{"thread_id"}, row.owner.thread);
    visit(Reference{"stack_id", kOptional}, row.owner.stack);
    visit(Choice{"origin", VmOrigin::kLeftOut}, row.owner.origin);
    visit(Choice{"action", VmAction::kCheck}, row.action);
    visit(Number{"is_committed"}, row.is_committed);
    visit(Number{"error"}, row.error);
  }
};

struct Counters {
  static constexpr TableInfo kInfo = {"counter_tracks", "CNTR", Rows::kShared, Sql::kDerived};
  using Row = Counter;
  using Key = CounterIndex;
  static auto& In(auto& trace) { return trace.counters.counters; }
  static void Columns(auto& row, auto&& visit) {
    visit(Reference{"process_id", kDelta}, row.process);
    visit(Text{"name", 0, Privacy::kChosenName, "counter"}, row.name);
    visit(Number{"is_relative"}, row.is_relative);
    visit(Number{"is_count", kLater}, row.is_count);
  }
};

struct CounterPoints {
  static constexpr TableInfo kInfo = {"counters", "CVAL", Rows::kMemoryEvents, Sql::kDerived};
  using Row = CounterPoint;
  static auto& In(auto& trace) { return trace.counters.points; }
  static void Columns(auto& row, auto&& visit) {
    visit(Time{"time_ns"}, row.time);
    visit(Reference{"counter_id"}, row.counter);
    visit(Number{"value", kDelta}, row.value);
  }
};

// A table refers only to those before it.
using AllTables =
    std::tuple<Processes, Threads, ModuleLoads, Samples, Waits, Markers, StackEventTypes,
               StackEvents, Heaps, AllocationSites, HeapBlocks, OlderFrees, HeapSnapshots,
               GraphSnapshots, GraphAllocations, VmSpaces, VmEvents, Counters, CounterPoints>;

// Calls `visit` with an instance of each description.
template <typename Visit>
void ForEachTable(const Visit& visit) {
  std::apply([&](auto... table) { (visit(table), ...); }, AllTables());
}

template <typename Key, typename Description>
concept IsKeyOf = std::is_same_v<Key, typename Description::Key>;

template <typename Key, size_t kPosition = 0>
constexpr auto FindTableOf() {
  using Candidate = std::tuple_element_t<kPosition, AllTables>;
  if constexpr (IsKeyOf<Key, Candidate>) {
    return Candidate();
  } else if constexpr (kPosition + 1 < std::tuple_size_v<AllTables>) {
    return FindTableOf<Key, kPosition + 1>();
  }
}

// The table that an index refers to.
template <typename Key>
using TableOf = decltype(FindTableOf<Key>());

// A `Value` for each table.
template <template <typename> typename Value, typename Tables = AllTables>
struct PerTable;

template <template <typename> typename Value, typename... Tables>
struct PerTable<Value, std::tuple<Tables...>> : Value<Tables>... {
  template <typename Description>
  Value<Description>& Of() {
    return *this;
  }
};

}  // namespace tracelode::schema
