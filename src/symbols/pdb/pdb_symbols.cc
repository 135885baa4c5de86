#include "symbols/pdb/pdb_symbols.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "base/containers/search.h"
#include "base/error.h"
#include "base/text/debug_id.h"
#include "symbols/demangle.h"
#include "symbols/pdb/address_map.h"
#include "symbols/pdb/dbi_stream.h"
#include "symbols/pdb/msf_file.h"
#include "symbols/pdb/pdb_texts.h"
#include "symbols/pdb/procedures.h"
#include "symbols/pdb/publics.h"

namespace tracelode::pdb {
namespace {

// A lookup that is left to the public symbols, and the addresses at which its own can lie.
struct PublicTarget {
  uint64_t offset = 0;  // The highest.
  uint64_t lowest = 0;
  Lookup* lookup = nullptr;
  bool is_contributed = false;
};

class PdbSymbols : public SymbolFile {
 public:
  PdbSymbols(SharedSource source, uint64_t image_size)
      : msf_(std::move(source)),
        dbi_(msf_),
        compilands_(dbi_.ReadCompilands()),
        image_size_(image_size) {
    const std::vector<uint8_t> info = msf_.Stream(kInfoStream)->Read(0, 28);
    if (info.size() < 28) throw Error("is damaged");
    // Tools that edit a PDB raise the info stream's age. The DBI stream's is the module's.
    const uint32_t age = dbi_.age() != 0 ? dbi_.age() : LoadOrZero<uint32_t>(info, 8);
    mutable_facts() = {.format = SymbolFormat::kPdb,
                       .detail = Detail(),
                       .identity = {.debug_id = DebugIdOf(SliceOf(info, 12), age)}};
  }

  void Name(std::span<Lookup> lookups, const FunctionRanges& ranges, Names& names) override {
    AddressMap addresses(msf_, dbi_, image_size_);
    Publics publics(msf_, dbi_);
    const bool is_sound = NameFromCompilands(lookups, addresses, publics, names);
    // The unwind table describes the code as it was rearranged, and the publics as it was linked.
    NameFromPublics(lookups, addresses, addresses.is_rearranged() ? FunctionRanges() : ranges,
                    publics, names);
    if (!is_sound) throw Error("has damaged symbol records");
  }

 private:
  SymbolDetail Detail() const {
    const bool has_lines =
        std::any_of(compilands_.begin(), compilands_.end(),
                    [](const CompilandEntry& compiland) { return compiland.lines_size > 0; });
    return has_lines && !dbi_.is_stripped() ? SymbolDetail::kLines : SymbolDetail::kPublics;
  }

  bool NameFromCompilands(std::span<Lookup> lookups, AddressMap& addresses, Publics& publics,
                          Names& names) {
    std::vector<Target> targets;
    for (Lookup& lookup : lookups) {
      if (lookup.place.valid()) continue;
      if (const auto address = addresses.Locate(lookup.offset)) {
        targets.push_back({address->Key(), &lookup});
      }
    }
    SortBy(targets, &Target::offset);

    std::map<uint16_t, std::vector<Target>> by_compiland;
    dbi_.ForEachContribution([&](const Contribution& part) {
      const uint64_t begin = part.start.Key();
      for (Target& target : RowsBetween(std::span(targets), begin, begin + part.size)) {
        if (target.lookup == nullptr || part.compiland >= compilands_.size()) continue;
        by_compiland[part.compiland].push_back(
            {target.offset, std::exchange(target.lookup, nullptr)});
      }
    });

    PdbTexts texts(msf_, compilands_, names);
    bool is_sound = true;
    for (auto& [number, own_targets] : by_compiland) {
      const CompilandEntry& compiland = compilands_[number];
      const std::vector<uint8_t> symbols =
          msf_.Stream(compiland.stream)->Read(0, compiland.symbols_size);
      const std::vector<uint8_t> subsections = ReadLineSubsections(msf_, compiland);
      CompilandLines lines(subsections);
      SortBy(own_targets, &Target::offset);
      is_sound &= NameFromProcedures(symbols, lines, texts, publics, own_targets, names);
    }
    return is_sound;
  }

  void NameFromPublics(std::span<Lookup> lookups, AddressMap& addresses,
                       const FunctionRanges& ranges, Publics& publics, Names& names) {
    std::vector<PublicTarget> targets;
    for (Lookup& lookup : lookups) {
      if (lookup.place.valid()) continue;
      const FunctionRanges::Window window = ranges.SymbolWindow(lookup.offset);
      if (const auto address = addresses.Locate(window.highest)) {
        uint64_t reach = address->offset;  // Back to the section's start.
        if (!ranges.empty()) reach = std::min(reach, window.highest - window.lowest);
        targets.push_back({address->Key(), address->Key() - reach, &lookup});
      }
    }
    if (targets.empty()) return;
    SortBy(targets, &PublicTarget::offset);

    // A function does not span contributions, and most have one to themselves.
    const bool has_contributions = dbi_.ForEachContribution([&](const Contribution& part) {
      const uint64_t begin = part.start.Key();
      for (PublicTarget& target : RowsBetween(std::span(targets), begin, begin + part.size)) {
        target.lowest = std::max(target.lowest, begin);
        target.is_contributed = true;
      }
    });

    uint64_t latest_address = 0;
    PlaceIndex latest_place;
    for (const PublicTarget& target : targets) {
      if (has_contributions && !target.is_contributed) continue;
      const Publics::Symbol* symbol = publics.Preceding(target.offset);
      if (symbol == nullptr || symbol->address < target.lowest) continue;
      if (std::exchange(latest_address, symbol->address) != symbol->address) {
        latest_place = names.Add(
            {names.AddText(Undecorate(symbol->decorated_name, dbi_.machine() == PeMachine::kX86)),
             {},
             symbol->is_folded});
      }
      target.lookup->place = latest_place;
    }
  }

  MsfFile msf_;
  DbiStream dbi_;
  std::vector<CompilandEntry> compilands_;
  uint64_t image_size_;
};

}  // namespace

std::unique_ptr<SymbolFile> OpenPdbSymbols(SharedSource source, uint64_t image_size) {
  return std::make_unique<PdbSymbols>(std::move(source), image_size);
}

}  // namespace tracelode::pdb
