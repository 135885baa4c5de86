#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "symbols/names.h"
#include "symbols/search/symbol_source.h"
#include "trace/model/trace.h"

namespace tracelode {

WantedModule WantedModuleOf(const Trace& trace, ModuleIndex index);

// Gathers the files that belong to one build of a module, and names its offsets from them.
class ModuleSearch {
 public:
  ModuleSearch(WantedModule module, const SymbolSources& sources);
  // For the module that the file at `path` belongs to. Throws an Error if that cannot be read.
  static ModuleSearch StartingFrom(const std::string& path, const SymbolSources& sources);

  // For SymbolSource::Prepare().
  static std::vector<WantedFile> FilesWantedFor(WantedModule module);
  const WantedModule& module() const { return module_; }

  // Asks a server only for what is not on this machine.
  void FindFiles();
  SymbolDetail best_detail() const;
  // After FindFiles(): the program or library itself, which names may not have needed. Null if it
  // is missing.
  SharedSource FindCode();
  // From its unwind table.
  FunctionRanges Ranges() const;

  struct Result {
    SymbolDetail detail = SymbolDetail::kNone;
    std::string source;
  };
  // Uses the most detailed file first, and groups what none can name by unwind range. The lookups
  // are sorted by offset.
  Result Name(std::span<Lookup> lookups, Names& names);

  const std::vector<SymbolFault>& faults() const { return faults_; }

 private:
  struct FoundFile {
    SymbolInput input;
    std::unique_ptr<SymbolFile> symbols;
  };
  enum class Reach { kThisMachine, kServers };

  void FindBinary(Reach reach);
  void FindDebugFile(Reach reach);
  void FindSharedDwarf(const FoundFile& user);
  void Search(SymbolSource& source, const WantedFile& wanted);
  void Keep(FoundFile file);
  std::optional<SymbolFault> Mismatch(const FoundFile& file) const;
  const FoundFile* Binary() const;
  bool HasDebugFile() const;

  WantedModule module_;
  const SymbolSources& sources_;
  std::vector<FoundFile> files_;  // The most detailed first.
  std::vector<SymbolFault> faults_;
};

}  // namespace tracelode
