#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/io/byte_source.h"

namespace tracelode {

struct ElfSection {
  std::string name;
  uint32_t type = 0;
  uint64_t flags = 0;
  uint64_t address = 0;
  uint64_t file_offset = 0;
  uint64_t size = 0;
  uint32_t link = 0;

  bool is_code() const { return (flags & 4) != 0; }
  // A separate debug file keeps the headers of the code's sections, but not their bytes.
  bool has_content() const { return type != 8; }
};

// A part of the file that the loader maps.
struct ElfSegment {
  uint64_t address = 0;
  uint64_t file_offset = 0;
  uint64_t file_size = 0;
  uint64_t memory_size = 0;
  bool is_code = false;
};

struct ElfFunction {
  uint64_t address = 0;
  uint64_t size = 0;  // 0 if the assembler was not told.
  uint64_t section_end = 0;
  uint64_t name_offset = 0;  // In the file.
  bool is_local = false;
  bool is_weak = false;
  uint32_t file = 0;  // Of a local one: its source's number, from 1. 0 if the table does not say.
};

struct DebugLink {
  std::string name;
  uint32_t crc = 0;
};

// Where dwz has moved the DWARF that several files have in common.
struct SharedDwarfLink {
  std::string path;
  std::string build_id;
};

// The build id among ELF notes, in hexadecimal. Empty if there is none.
std::string BuildIdInNotes(Bytes notes);

// A little-endian ELF program, library or debug file of 32 or 64 bits. Addresses are as linked.
class ElfFile {
 public:
  static bool StartsLike(Bytes head) { return AsText(head).starts_with("\177ELF"); }

  // Throws an Error with a clause, as in "is cut short".
  explicit ElfFile(SharedSource source);

  const ByteSource& source() const { return *source_; }
  const SharedSource& shared_source() const { return source_; }
  // Not linked, so that all its sections start at address zero.
  bool is_object_file() const { return is_object_file_; }
  size_t pointer_size() const { return pointer_size_; }
  // The address of the first loaded segment. Offsets in a module count
  // from here.
  uint64_t base_address() const { return base_address_; }
  const std::string& build_id() const { return build_id_; }
  const std::vector<ElfSection>& sections() const { return sections_; }
  const std::vector<ElfSegment>& segments() const { return segments_; }
  uint16_t machine() const { return machine_; }
  uint64_t entry_address() const { return entry_address_; }
  // Where .eh_frame_hdr is loaded. Its size is zero if there is none.
  const ElfSegment& unwind_index() const { return unwind_index_; }

  std::optional<uint64_t> FileOffsetOf(uint64_t address) const;
  std::optional<uint64_t> AddressOf(uint64_t file_offset) const;

  // Null unless the section exists and has content.
  const ElfSection* Find(std::string_view name) const;
  std::vector<uint8_t> Read(const ElfSection& section) const;

  // Breakpad's identity: from the build id, or else from the first page of code.
  std::string DebugId() const;
  // For a file without a build id: of its symbols and samples of the rest. Otherwise 0.
  uint32_t Checksum() const;
  std::optional<DebugLink> FindDebugLink() const;
  std::optional<SharedDwarfLink> FindSharedDwarfLink() const;
  // The functions that a symbol table defines. `files` gets the offsets of their sources' names.
  std::vector<ElfFunction> Functions(const ElfSection& table,
                                     std::vector<uint64_t>* files = nullptr) const;
  // The addresses of the dynamic symbols with a prefix, by the rest of their names.
  std::map<std::string, uint64_t> ExportsStartingWith(std::string_view prefix) const;

 private:
  void ReadSegments(Bytes table, size_t entry_size);
  void ReadSections(uint64_t offset, size_t entry_size, uint64_t count, uint32_t names_index);
  ElfSection ParseSection(Bytes header) const;

  SharedSource source_;
  size_t pointer_size_ = 8;
  bool is_object_file_ = false;
  bool has_thumb_code_ = false;
  uint16_t machine_ = 0;
  uint64_t entry_address_ = 0;
  uint64_t base_address_ = 0;
  std::string build_id_;
  std::vector<ElfSection> sections_;
  std::vector<ElfSegment> segments_;
  ElfSegment unwind_index_;
};

// Breakpad's identity for a build id in hexadecimal.
std::string DebugIdOfBuildId(std::string_view build_id);

}  // namespace tracelode
