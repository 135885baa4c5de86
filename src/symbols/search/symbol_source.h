#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "symbols/search/wanted_file.h"
#include "symbols/symbol_file.h"
#include "symbols/symbol_problems.h"

namespace tracelode {

// One search for one file.
struct FileSearch {
  const WantedFile& wanted;
  // Takes the file and returns nothing, or says why not. Throws an Error with a clause if the
  // file cannot be read.
  std::function<std::optional<SymbolFault>(const SymbolInput&)> judge;
  std::vector<SymbolFault>& faults;

  // As `judge`, with a fault in place of an Error.
  std::optional<SymbolFault> Examine(const SymbolInput& input) const;
  // These two return whether the file was taken, and record why not.
  bool Offer(const SymbolInput& input) const;
  // Passes over a path at which there is no regular file.
  bool OfferPath(const std::string& path, bool is_vouched_for = false) const;
};

// A place where symbol files are kept. Safe from several threads.
class SymbolSource {
 public:
  virtual ~SymbolSource() = default;

  virtual bool is_remote() const { return false; }
  virtual bool prefers_breakpad() const { return false; }
  // With so much, a module's debug file is not worth asking it for.
  virtual SymbolDetail EnoughFor(const WantedModule& /*module*/) const {
    return SymbolDetail::kLines;
  }
  // Tells a source that is costly to go through what will be searched for.
  virtual void Prepare(std::span<const WantedFile> /*wanted*/) {}
  // Offers its candidates until one is taken, and returns whether one was.
  virtual bool Search(const FileSearch& search) = 0;
};

using SymbolSources = std::vector<std::shared_ptr<SymbolSource>>;

// How many searches to run at once.
size_t SearchThreadsFor(const SymbolSources& sources);

}  // namespace tracelode
