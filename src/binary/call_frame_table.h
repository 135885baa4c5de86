#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "binary/eh_frame.h"

namespace tracelode {

// Finds the .eh_frame entry for an address, and reads no other.
class CallFrameTable {
 public:
  struct Found {
    const CommonFrameEntry* common = nullptr;
    FrameEntry entry;
  };

  // `elf` must outlive it.
  explicit CallFrameTable(const ElfFile& elf);

  // The result is valid until the next call.
  std::optional<Found> Find(uint64_t address);

 private:
  struct Common {
    std::vector<uint8_t> storage;
    std::optional<CommonFrameEntry> entry;
  };

  bool ReadIndex();
  void BuildIndex();
  // The bytes after the entry's length.
  Bytes ReadEntry(uint64_t address, std::vector<uint8_t>& storage) const;
  const CommonFrameEntry* CommonAt(uint64_t address);

  const ElfFile& elf_;
  SharedSource entries_;
  uint64_t origin_ = 0;
  std::vector<FrameIndexRow> index_;  // They count from `origin_`.
  std::map<uint64_t, Common> commons_;
  std::vector<uint8_t> latest_;
};

}  // namespace tracelode
