#include "symbols/module_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/archive/inflate.h"
#include "base/error.h"
#include "base/io/folders.h"
#include "base/text/paths.h"
#include "symbols/search/running_system.h"

namespace tracelode {
namespace {

WantedModule WithBreakpadId(WantedModule module) {
  BuildIdentity& identity = module.identity;
  if (identity.debug_id.empty() && !identity.build_id.empty()) {
    identity.debug_id = DebugIdOfBuildId(identity.build_id);
  }
  return module;
}

uint32_t Crc32Of(const ByteSource& source) {
  uint32_t crc = 0;
  ForEachPiece(source, [&](Bytes piece) { crc = ExtendCrc32(crc, piece); });
  return crc;
}

std::optional<SymbolFault> MismatchUnlessEqual(const SymbolInput& input, std::string_view what,
                                               std::string_view own, std::string_view wanted) {
  if (!own.empty() && own == wanted) return std::nullopt;
  if (wanted.empty()) {
    return SymbolFault{
        &kSymbolMismatch,
        fmt::format("{} cannot be checked, since the trace does not say which build ran",
                    input.name)};
  }
  return SymbolFault{&kSymbolMismatch, fmt::format("{} has {} {}, not {}", input.name, what,
                                                   own.empty() ? "none" : own, wanted)};
}

std::optional<KernelBoot> BootOf(const Trace& trace, ModuleIndex module) {
  if (!trace.modules[module].is_kernel || trace.ModuleName(module) != "[kernel]")
    return std::nullopt;
  const Recording& recording = trace.recording;
  // A saved copy has a later time than the recording.
  const std::optional<int64_t> file_time = recording.files.empty() || recording.format == "tlode"
                                               ? std::nullopt
                                               : ModificationTime(recording.files.front().name);
  for (const ModuleLoad& load : trace.module_loads) {
    if (load.module == module) return {{recording.host, recording.system, load.base, file_time}};
  }
  return std::nullopt;
}

// For a trace that was not merged, and so has no PDB identities.
std::string PeKey(const BuildIdentity& identity, bool by_link_time) {
  const uint32_t stamp = by_link_time ? identity.link_time : identity.checksum;
  return stamp == 0 ? "" : fmt::format("{:08X}/{:#x}", stamp, identity.image_size);
}

}  // namespace

WantedModule WantedModuleOf(const Trace& trace, ModuleIndex index) {
  const Module& module = trace.modules[index];
  const auto text = [&](StringIndex string) { return std::string(trace.strings[string]); };
  return {.path = text(module.path),
          .identity = {.debug_file = text(module.debug_file),
                       .debug_id = text(module.debug_id),
                       .build_id = text(module.build_id),
                       .image_size = module.size,
                       .link_time = module.link_time,
                       .checksum = module.checksum},
          .is_kernel = module.is_kernel,
          .boot = BootOf(trace, index)};
}

ModuleSearch::ModuleSearch(WantedModule module, const SymbolSources& sources)
    : module_(WithBreakpadId(std::move(module))), sources_(sources) {}

ModuleSearch ModuleSearch::StartingFrom(const std::string& path, const SymbolSources& sources) {
  FoundFile file = {{path, OpenSource(path), IsRegularFile(path) ? path : ""}};
  try {
    file.symbols = OpenSymbolFile(file.input, 0);
  } catch (const Error& error) {
    throw Error(fmt::format("{} {}", path, error.what()));
  }
  const SymbolFile::Facts& facts = file.symbols->facts();
  // A symbol file does not say what its module is called, so nothing else can be looked for.
  ModuleSearch search(
      facts.has_code ? WantedModule{CanonicalPath(path), facts.identity} : WantedModule(), sources);
  const std::vector<WantedFile> wanted = FilesWantedFor(search.module_);
  for (const std::shared_ptr<SymbolSource>& source : sources) source->Prepare(wanted);
  search.Keep(std::move(file));
  return search;
}

std::vector<WantedFile> ModuleSearch::FilesWantedFor(WantedModule module) {
  module = WithBreakpadId(std::move(module));
  if (module.is_elf()) {
    return {WantedBinary(module), WantedElfDebug(module, "", ""), WantedBreakpad(module)};
  }
  if (module.identity.debug_file.empty()) {
    // Only the binary will tell. These are the usual names.
    WantedModule appended = module;
    appended.identity.debug_file = module.path + ".pdb";
    module.identity.debug_file = module.path.substr(0, module.path.rfind('.')) + ".pdb";
    return {WantedBinary(module), WantedPdb(module), WantedPdb(appended), WantedBreakpad(module)};
  }
  return {WantedBinary(module), WantedPdb(module), WantedBreakpad(module)};
}

void ModuleSearch::FindFiles() {
  if (const std::optional<SymbolInput> vdso = RunningVdso(module_)) {
    Keep({*vdso, OpenSymbolFile(*vdso, 0)});
  }
  if (std::optional<KernelList> kernel = RunningKernel(module_)) {
    Keep({{"/proc/kallsyms"}, OpenKernelSymbols(std::move(*kernel))});
  }

  // Folded stacks and the like have only the module's name, which no file can be shown to match.
  const BuildIdentity& known = module_.identity;
  if (known.debug_id.empty() && known.build_id.empty() && known.image_size == 0 &&
      known.link_time == 0)
    return;

  // An ELF file may hold its own symbols, and a PE file knows its PDB's identity.
  const bool lacks_identity = module_.identity.debug_id.empty();
  const bool binary_comes_first = module_.is_elf() || lacks_identity;
  if (binary_comes_first) FindBinary(Reach::kThisMachine);
  if (lacks_identity) FindBinary(Reach::kServers);
  if (!module_.identity.debug_id.empty()) {
    FindDebugFile(Reach::kThisMachine);
    FindDebugFile(Reach::kServers);
  }
  // Its unwind table bounds symbols that have no size.
  if (best_detail() < SymbolDetail::kFunctions) {
    if (!binary_comes_first) FindBinary(Reach::kThisMachine);
    if (!lacks_identity) FindBinary(Reach::kServers);
  }
  for (const FoundFile& file : files_) FindSharedDwarf(file);
}

SharedSource ModuleSearch::FindCode() {
  FindBinary(Reach::kThisMachine);
  FindBinary(Reach::kServers);
  return Binary() == nullptr ? nullptr : Decompressed(Binary()->input.source);
}

FunctionRanges ModuleSearch::Ranges() const {
  return Binary() == nullptr ? FunctionRanges() : Binary()->symbols->Ranges();
}

void ModuleSearch::FindBinary(Reach reach) {
  const WantedFile wanted = WantedBinary(module_);
  for (const std::shared_ptr<SymbolSource>& source : sources_) {
    if (Binary() != nullptr) return;
    if (source->is_remote() == (reach == Reach::kServers)) Search(*source, wanted);
  }
}

void ModuleSearch::FindDebugFile(Reach reach) {
  const FoundFile* binary = Binary();
  const std::string link =
      binary == nullptr ? "" : binary->symbols->facts().debug_link.value_or(DebugLink()).name;
  std::vector<WantedFile> wanted = {
      module_.is_elf() ? WantedElfDebug(module_, link,
                                        binary == nullptr ? "" : CanonicalPath(binary->input.path))
                       : WantedPdb(module_),
      WantedBreakpad(module_)};

  for (const std::shared_ptr<SymbolSource>& source : sources_) {
    if (source->is_remote() != (reach == Reach::kServers)) continue;
    // Where a server has both, the .sym file is many times smaller.
    const size_t first = source->prefers_breakpad() ? 1 : 0;
    for (const size_t index : {first, 1 - first}) {
      if (source->is_remote() && HasDebugFile()) return;
      if (best_detail() >= source->EnoughFor(module_)) break;
      Search(*source, wanted[index]);
    }
  }
}

void ModuleSearch::FindSharedDwarf(const FoundFile& user) {
  const std::optional<SharedDwarfLink>& link = user.symbols->facts().shared_dwarf;
  if (!link) return;
  const WantedFile wanted = WantedSharedDwarf(*link, CanonicalPath(user.input.path));
  const auto judge = [&](const SymbolInput& input) {
    auto fault = MismatchUnlessEqual(input, "the build id", ElfFile(input.source).build_id(),
                                     link->build_id);
    if (!fault) user.symbols->UseSharedDwarf(input);
    return fault;
  };
  for (const bool is_remote : {false, true}) {
    for (const std::shared_ptr<SymbolSource>& source : sources_) {
      if (source->is_remote() == is_remote && source->Search({wanted, judge, faults_})) return;
    }
  }
}

void ModuleSearch::Search(SymbolSource& source, const WantedFile& wanted) {
  const auto judge = [&](const SymbolInput& input) {
    FoundFile file = {input, OpenSymbolFile(input, module_.identity.image_size)};
    std::optional<SymbolFault> fault = Mismatch(file);
    if (!fault) Keep(std::move(file));
    return fault;
  };
  source.Search({wanted, judge, faults_});
}

void ModuleSearch::Keep(FoundFile file) {
  const SymbolFile::Facts& facts = file.symbols->facts();
  if (facts.format == SymbolFormat::kPe && module_.identity.debug_id.empty()) {
    module_.identity = facts.identity;
  }
  const auto less_detailed = std::find_if(files_.begin(), files_.end(), [&](const FoundFile& kept) {
    return kept.symbols->facts().detail < facts.detail;
  });
  files_.insert(less_detailed, std::move(file));
}

std::optional<SymbolFault> ModuleSearch::Mismatch(const FoundFile& file) const {
  const SymbolFile::Facts& facts = file.symbols->facts();
  const BuildIdentity& own = facts.identity;
  const BuildIdentity& wanted = module_.identity;
  if (facts.format == SymbolFormat::kElf && !wanted.build_id.empty()) {
    return MismatchUnlessEqual(file.input, "the build id", own.build_id, wanted.build_id);
  }
  const FoundFile* binary = Binary();
  if (facts.format == SymbolFormat::kElf && !facts.has_code && binary != nullptr &&
      binary->symbols->facts().debug_link) {
    return MismatchUnlessEqual(file.input, "the checksum",
                               fmt::format("{:08x}", Crc32Of(*file.input.source)),
                               fmt::format("{:08x}", binary->symbols->facts().debug_link->crc));
  }
  // Its identity covers only its first page of code.
  if (facts.format == SymbolFormat::kElf && wanted.checksum != 0 &&
      own.debug_id == wanted.debug_id && !file.input.is_vouched_for) {
    return MismatchUnlessEqual(file.input, "the checksum", fmt::format("{:08x}", own.checksum),
                               fmt::format("{:08x}", wanted.checksum));
  }
  if (facts.format == SymbolFormat::kPe && wanted.debug_id.empty()) {
    const bool by_link_time = wanted.link_time != 0;
    return MismatchUnlessEqual(file.input,
                               by_link_time ? "the link time and size" : "the checksum and size",
                               PeKey(own, by_link_time), PeKey(wanted, by_link_time));
  }
  return MismatchUnlessEqual(file.input, "the identity", own.debug_id, wanted.debug_id);
}

const ModuleSearch::FoundFile* ModuleSearch::Binary() const {
  for (const FoundFile& file : files_) {
    if (file.symbols->facts().has_code) return &file;
  }
  return nullptr;
}

bool ModuleSearch::HasDebugFile() const {
  return std::any_of(files_.begin(), files_.end(), [](const FoundFile& file) {
    const SymbolFile::Facts& facts = file.symbols->facts();
    return !facts.has_code && facts.format != SymbolFormat::kKernelList;
  });
}

SymbolDetail ModuleSearch::best_detail() const {
  return files_.empty() ? SymbolDetail::kNone : files_.front().symbols->facts().detail;
}

ModuleSearch::Result ModuleSearch::Name(std::span<Lookup> lookups, Names& names) {
  const FunctionRanges ranges = Ranges();
  Result result;
  for (const FoundFile& file : files_) {
    if (result.detail != SymbolDetail::kNone && AllHavePlaces(lookups)) break;
    SymbolDetail detail = file.symbols->facts().detail;
    const size_t places_before = names.places.size();
    try {
      file.symbols->Name(lookups, ranges, names);
    } catch (const Error& error) {
      faults_.push_back({&kUnreadableSymbols, fmt::format("{} {}", file.input.name, error.what())});
      // So that a sound file can still take its place later.
      detail = names.places.size() == places_before ? SymbolDetail::kNone
                                                    : std::min(detail, SymbolDetail::kFunctions);
    }
    if (detail > result.detail) result = {detail, file.input.name};
  }
  GroupByRange(lookups, ranges, names);
  return result;
}

}  // namespace tracelode
