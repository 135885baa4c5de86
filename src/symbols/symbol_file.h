#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/io/byte_source.h"
#include "binary/elf_file.h"
#include "binary/function_ranges.h"
#include "symbols/names.h"
#include "trace/model/symbols.h"

namespace tracelode {

// What tells one build of a module from another. What is not known is empty or zero.
struct BuildIdentity {
  std::string debug_file;  // The PDB's name or path.
  std::string debug_id;
  std::string build_id;  // ELF only.
  uint64_t image_size = 0;
  uint32_t link_time = 0;
  uint32_t checksum = 0;
};

// A file that may hold symbols.
struct SymbolInput {
  std::string name;  // Its path, "ARCHIVE:MEMBER" or URL.
  SharedSource source;
  std::string path;             // Only if `source` is that file as it is on disk.
  bool is_vouched_for = false;  // The user has named this very file.
};

enum class SymbolFormat { kPdb, kPe, kElf, kBreakpad, kKernelList };

// Opening one reads only its headers. For one thread at a time.
class SymbolFile {
 public:
  struct Facts {
    SymbolFormat format = SymbolFormat::kPdb;
    SymbolDetail detail = SymbolDetail::kNone;
    BuildIdentity identity;
    bool has_code = false;  // It is the program or library itself.
    std::optional<DebugLink> debug_link;
    std::optional<SharedDwarfLink> shared_dwarf;
  };

  virtual ~SymbolFile() = default;

  const Facts& facts() const { return facts_; }

  // Gives a place to those of `lookups` that have none and that the file knows. They are sorted by
  // offset. `ranges` bounds the symbols that have no size. Throws an Error with a clause if the
  // file turns out to be damaged.
  virtual void Name(std::span<Lookup> lookups, const FunctionRanges& ranges, Names& names) = 0;

  virtual FunctionRanges Ranges() const { return {}; }
  // Hands over the file that facts().shared_dwarf asks for.
  virtual void UseSharedDwarf(const SymbolInput& /*input*/) {}

 protected:
  Facts& mutable_facts() { return facts_; }

 private:
  Facts facts_;
};

// Finds the format from the content, through gzip and CAB. `image_size` is that of the module, if
// it is known. Throws an Error with a clause, as in "is cut short".
std::unique_ptr<SymbolFile> OpenSymbolFile(SymbolInput input, uint64_t image_size);

// The content of a gzip or CAB file, and text as UTF-8. Any other source is returned as it is.
// Throws as above.
SharedSource Decompressed(SharedSource source);

}  // namespace tracelode
