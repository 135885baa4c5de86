#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/json/json_value.h"
#include "formats/common/snapshot_import.h"

namespace tracelode::memory_infra {

// The "heaps_v2" dumps of one process, which Chromium's --memlog once wrote.
class HeapDumps {
 public:
  HeapDumps(SnapshotImport& import, ProcessIndex process)
      : import_(import), trace_(import.trace()), process_(process) {}

  // From a dump's "process_mmaps". They say which module an address is in.
  void AddRegions(const json::Value& maps);
  void AddDump(TimeNs time, const json::Value& heaps);

 private:
  struct Node {
    uint64_t name = 0;
    std::optional<uint64_t> parent;
  };

  struct Region {
    uint64_t end = 0;
    uint64_t base = 0;
    Module module;
    ModuleIndex index;  // Filled in on first use.
  };

  StackIndex StackOf(uint64_t leaf);
  FrameIndex FrameOf(std::string_view name);

  SnapshotImport& import_;
  Trace& trace_;
  ProcessIndex process_;
  std::map<uint64_t, Region> regions_;  // By their start.
  // Early versions wrote only what was new since the dump before.
  HashMap<uint64_t, std::string> strings_;
  HashMap<uint64_t, Node> nodes_;
  HashMap<uint64_t, StackIndex> stacks_;  // Of the dump in hand.
  std::map<std::string, HeapIndex> heaps_;
};

// Chromium writes most numbers as hexadecimal text.
std::optional<uint64_t> HexNumberOf(const json::Value& value);

}  // namespace tracelode::memory_infra
