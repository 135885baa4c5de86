#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/io/byte_source.h"
#include "binary/function_ranges.h"

namespace tracelode {

enum class PeMachine : uint16_t { kX86 = 0x14C, kX64 = 0x8664, kArm64 = 0xAA64 };

struct PeSection {
  uint32_t address = 0;
  uint32_t size = 0;
  uint32_t file_offset = 0;
  uint32_t file_size = 0;
  bool is_code = false;
};

// A PE file's section table. A PDB holds a copy.
std::vector<PeSection> ParsePeSections(Bytes table);

struct PeExport {
  uint32_t address = 0;
  uint32_t name_address = 0;
};

struct PdbReference {
  std::string path;
  std::string debug_id;  // Empty if the file names no PDB.
};

// A Windows program or library. Addresses are relative to where it is loaded.
class PeFile {
 public:
  static bool StartsLike(Bytes head) { return AsText(head).starts_with("MZ"); }

  // Throws an Error with a clause, as in "is cut short".
  explicit PeFile(SharedSource source);

  PeMachine machine() const { return machine_; }
  uint32_t link_time() const { return link_time_; }
  uint32_t image_size() const { return image_size_; }
  // The address that it was linked for.
  uint64_t image_base() const { return image_base_; }
  uint32_t checksum() const { return checksum_; }

  PdbReference Pdb() const;
  // The exported functions that have a name.
  std::vector<PeExport> Exports() const;
  // Empty for x86, which has no unwind table.
  FunctionRanges UnwindRanges() const;

  // No further than the section's end.
  std::vector<uint8_t> Read(uint64_t address, uint64_t size) const;
  std::string ReadText(uint32_t address) const;

 private:
  struct Directory {
    uint32_t address = 0;
    uint32_t size = 0;
  };

  Directory DirectoryAt(size_t index) const;
  const PeSection* SectionAt(uint64_t address) const;
  uint32_t ReadU32(uint64_t address) const;
  std::vector<FunctionRange> X64Ranges(ByteReader table) const;
  std::vector<FunctionRange> Arm64Ranges(ByteReader table) const;

  SharedSource source_;
  PeMachine machine_{};
  uint32_t link_time_ = 0;
  uint32_t image_size_ = 0;
  uint64_t image_base_ = 0;
  uint32_t checksum_ = 0;
  std::vector<uint8_t> directories_;
  std::vector<PeSection> sections_;
};

}  // namespace tracelode
