#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/io/byte_source.h"
#include "binary/pe_file.h"
#include "symbols/pdb/msf_file.h"

namespace tracelode::pdb {

// An address as a PDB writes it. Sections count from 1.
struct SectionOffset {
  uint16_t section = 0;
  uint32_t offset = 0;

  // A number that sorts as addresses do, and keeps sections apart.
  uint64_t Key() const { return uint64_t{section} << 32 | offset; }
};

// An object file that went into the module, and where its records are.
struct CompilandEntry {
  std::string name;
  uint16_t stream = 0;
  uint32_t symbols_size = 0;
  uint64_t lines_offset = 0;
  uint32_t lines_size = 0;
};

// A stretch of the module that came from one compiland.
struct Contribution {
  SectionOffset start;
  uint32_t size = 0;
  uint16_t compiland = 0;
};

enum class ExtraStream { kOmapToSource = 3, kSectionHeaders = 5, kOriginalSectionHeaders = 10 };

// A PDB's table of contents.
class DbiStream {
 public:
  explicit DbiStream(const MsfFile& msf);

  uint32_t age() const { return age_; }
  PeMachine machine() const { return machine_; }
  bool is_stripped() const { return is_stripped_; }
  uint16_t publics_stream() const { return publics_stream_; }
  uint16_t records_stream() const { return records_stream_; }
  uint16_t StreamOf(ExtraStream kind) const;

  std::vector<CompilandEntry> ReadCompilands() const;
  // A browser has millions, so they are not kept. Returns whether there is any.
  bool ForEachContribution(const std::function<void(const Contribution&)>& visit) const;
  std::vector<uint32_t> ReadSectionSizes() const;

 private:
  uint32_t age_ = 0;
  PeMachine machine_{};
  bool is_stripped_ = false;
  uint16_t publics_stream_ = 0;
  uint16_t records_stream_ = 0;
  SharedSource compilands_;
  SharedSource contributions_;
  SharedSource section_map_;
  std::vector<uint8_t> extra_streams_;
};

}  // namespace tracelode::pdb
