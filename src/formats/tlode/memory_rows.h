#pragma once

#include "formats/tlode/rows.h"

// The tables of heaps, virtual memory and counters. The rules of rows.h hold for them too.
namespace tracelode::tlode {

struct HeapRow {
  static constexpr std::string_view kKind = "HEAP";
  Ref process = 0;
  Ref name = 0;
  uint64_t kind = 0;
  uint64_t sampling = 0;
  uint64_t interval = 0;
  uint64_t instance = 0;

  void Transfer(auto& columns) {
    columns.Step(process);
    columns.Number(name);
    columns.Number(kind);
    columns.Number(sampling);
    columns.Number(interval);
    columns.Number(instance);
  }
};

struct SiteRow {
  static constexpr std::string_view kKind = "SITE";
  Ref heap = 0;
  Ref thread = 0;
  Ref stack = 0;
  uint64_t count = 0;
  uint64_t is_outside = 0;
  Ref pool_of = 0;

  void Transfer(auto& columns) {
    columns.Number(heap);
    columns.Number(thread);
    columns.Step(stack);
    columns.Number(count);
    columns.Number(is_outside);
    columns.LaterNumber(pool_of);
  }
};

struct BlockRow {
  static constexpr std::string_view kKind = "BLOK";
  int64_t time = 0;
  Ref site = 0;
  uint64_t size = 0;
  uint64_t lifetime_plus_one = 0;

  void Transfer(auto& columns) {
    columns.Step(time);
    columns.Number(site);
    columns.Number(size);
    columns.Number(lifetime_plus_one);
  }
};

struct FreeRow {
  static constexpr std::string_view kKind = "FREE";
  int64_t time = 0;
  Ref block = 0;

  void Transfer(auto& columns) {
    columns.Step(time);
    columns.Step(block);
  }
};

struct PoolRow {
  static constexpr std::string_view kKind = "POOL";
  Ref block = 0;
  Ref heap = 0;

  void Transfer(auto& columns) {
    columns.Step(block);
    columns.Number(heap);
  }
};

struct OlderFreeRow {
  static constexpr std::string_view kKind = "OLDF";
  int64_t time = 0;
  Ref site = 0;

  void Transfer(auto& columns) {
    columns.Step(time);
    columns.Number(site);
  }
};

struct SnapshotRow {
  static constexpr std::string_view kKind = "SNAP";
  int64_t time = 0;
  Ref heap = 0;

  void Transfer(auto& columns) {
    columns.Step(time);
    columns.Number(heap);
  }
};

struct VmSpaceRow {
  static constexpr std::string_view kKind = "VSPC";
  Ref process = 0;
  uint64_t source = 0;
  uint64_t limit = 0;

  void Transfer(auto& columns) {
    columns.Step(process);
    columns.Number(source);
    columns.Number(limit);
  }
};

struct VmEventRow {
  static constexpr std::string_view kKind = "VMEM";
  int64_t time = 0;
  uint64_t address = 0;
  uint64_t size = 0;
  Ref thread = 0;
  Ref stack = 0;
  uint64_t origin = 0;
  uint64_t action = 0;
  uint64_t is_committed = 0;
  uint64_t error = 0;

  void Transfer(auto& columns) {
    columns.Step(time);
    columns.Step(address);
    columns.Number(size);
    columns.Number(thread);
    columns.Number(stack);
    columns.Number(origin);
    columns.Number(action);
    columns.Number(is_committed);
    columns.Number(error);
  }
};

struct CounterRow {
  static constexpr std::string_view kKind = "CNTR";
  Ref process = 0;
  Ref name = 0;
  uint64_t is_relative = 0;
  uint64_t is_count = 0;

  void Transfer(auto& columns) {
    columns.Step(process);
    columns.Number(name);
    columns.Number(is_relative);
    columns.LaterNumber(is_count);
  }
};

struct CounterPointRow {
  static constexpr std::string_view kKind = "CVAL";
  int64_t time = 0;
  Ref counter = 0;
  int64_t value = 0;

  void Transfer(auto& columns) {
    columns.Step(time);
    columns.Number(counter);
    columns.Step(value);
  }
};

}  // namespace tracelode::tlode
