#include "annotate/module_code.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace tracelode {
namespace {

Processor ProcessorOf(PeMachine machine) {
  switch (machine) {
    case PeMachine::kX86:
      return Processor::kX86;
    case PeMachine::kX64:
      return Processor::kX64;
    case PeMachine::kArm64:
      return Processor::kArm64;
  }
  return Processor::kUnknown;
}

}  // namespace

ModuleCode::ModuleCode(const Trace& trace, ModuleIndex module, const SymbolSources& sources)
    : search_(WantedModuleOf(trace, module), sources) {
  const std::vector<WantedFile> wanted = ModuleSearch::FilesWantedFor(search_.module());
  for (const std::shared_ptr<SymbolSource>& source : sources) source->Prepare(wanted);
  search_.FindFiles();
  const SharedSource file = search_.FindCode();
  if (!file) {
    const std::vector<SymbolFault>& faults = search_.faults();
    failure_ =
        fmt::format("The build of {} that ran was not found{}. Name its folder with --symbols.",
                    trace.ModuleName(module), faults.empty() ? "" : ": " + faults[0].text);
    return;
  }
  ranges_ = search_.Ranges();
  if (PeFile::StartsLike(file->Read(0, 2))) {
    processor_ = ProcessorOf(pe_.emplace(file).machine());
    base_ = pe_->image_base();
  } else {
    processor_ = static_cast<Processor>(elf_.emplace(file).machine());
    base_ = elf_->base_address();
  }
}

std::vector<uint8_t> ModuleCode::Read(AddressRange offsets) const {
  if (pe_) return pe_->Read(offsets.begin, offsets.size());
  const std::optional<uint64_t> position =
      elf_ ? elf_->FileOffsetOf(base_ + offsets.begin) : std::nullopt;
  return position ? elf_->source().Read(*position, offsets.size()) : std::vector<uint8_t>();
}

AddressRange ModuleCode::FunctionAround(uint64_t offset) {
  const AddressRange range = FunctionByUnwindTable(offset);
  return range.empty() ? FunctionBySymbols(offset) : range;
}

// On Windows, a function has an entry for each change of its frame.
AddressRange ModuleCode::FunctionByUnwindTable(uint64_t offset) const {
  const FunctionRange* entry = ranges_.Containing(offset);
  if (entry == nullptr) return {};
  AddressRange whole = {entry->begin, entry->end};
  const auto part_at = [&](uint64_t position) {
    const FunctionRange* part = ranges_.Containing(position);
    return part != nullptr && part->function == entry->function ? part : nullptr;
  };
  while (const FunctionRange* part = part_at(whole.begin - 1)) whole.begin = part->begin;
  while (const FunctionRange* part = part_at(whole.end)) whole.end = part->end;
  return whole;
}

// Every format can name an offset, so this asks which of the bytes around have the same name.
AddressRange ModuleCode::FunctionBySymbols(uint64_t offset) {
  constexpr uint64_t kReach = uint64_t{64} << 10;
  const uint64_t first = offset - std::min(offset, kReach);
  std::vector<uint64_t> offsets(AddressRange::OfSize(first, offset - first + kReach).size());
  std::iota(offsets.begin(), offsets.end(), first);
  const HashMap<uint64_t, PlaceIndex> places = PlacesOf(std::move(offsets));
  const auto function_at = [&](uint64_t position) {
    const auto place = places.find(position);
    return place == places.end() ? StringIndex() : Outermost(place->second).function;
  };
  const StringIndex function = function_at(offset);
  if (!function.valid()) return {};
  AddressRange range = {offset, offset};
  while (function_at(range.begin - 1) == function) --range.begin;
  while (function_at(range.end) == function) ++range.end;
  // A function that begins further back has no known instruction at the window's edge.
  return range.begin == first && first > 0 ? AddressRange() : range;
}

HashMap<uint64_t, PlaceIndex> ModuleCode::PlacesOf(std::vector<uint64_t> offsets) {
  std::sort(offsets.begin(), offsets.end());
  offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
  std::vector<Lookup> lookups;
  lookups.reserve(offsets.size());
  for (const uint64_t offset : offsets) lookups.push_back({offset});
  search_.Name(lookups, names_);
  HashMap<uint64_t, PlaceIndex> places;
  for (const Lookup& lookup : lookups) {
    if (lookup.place.valid()) places[lookup.offset] = lookup.place;
  }
  return places;
}

const SourcePlace& ModuleCode::Outermost(PlaceIndex place) const {
  while (names_.places[place].inlined_at.valid()) place = names_.places[place].inlined_at;
  return names_.places[place];
}

}  // namespace tracelode
