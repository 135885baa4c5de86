#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/common/snapshot_import.h"

namespace tracelode::memory_infra {

// The memory dumps among the events of one of Chromium's JSON traces.
class MemoryDumps {
 public:
  explicit MemoryDumps(SnapshotImport& import) : import_(import) {}

  // `text` is the JSON of the event's argument "dumps".
  void Add(TimeNs time, OsId pid, std::string_view text);
  // Returns whether there were any.
  bool Finish();

 private:
  struct Part {
    TimeNs time = 0;
    ProcessIndex process;
    bool is_heaps = false;
    std::string content;  // As text, which takes a tenth of the memory of its tree.
  };

  SnapshotImport& import_;
  std::vector<Part> parts_;
  bool has_dumps_ = false;
};

}  // namespace tracelode::memory_infra
