#include "symbols/pdb/procedures.h"

#include <vector>

#include "base/containers/search.h"
#include "symbols/demangle.h"
#include "symbols/pdb/codeview.h"
#include "symbols/pdb/dbi_stream.h"

namespace tracelode::pdb {
namespace {

enum SymbolKind : uint16_t {
  kThunk = 0x1102,
  kLocalProcedure = 0x110F,
  kGlobalProcedure = 0x1110,
  kSeparatedCode = 0x1132,
  kLocalProcedureWithId = 0x1146,
  kGlobalProcedureWithId = 0x1147,
  kInlineSite = 0x114D,
  kCountedInlineSite = 0x115D,
};

bool IsProcedure(uint16_t kind) {
  return kind == kLocalProcedure || kind == kGlobalProcedure || kind == kLocalProcedureWithId ||
         kind == kGlobalProcedureWithId;
}

uint64_t AddressAt(Bytes body, size_t offset_field, size_t section_field) {
  return SectionOffset{LoadOrZero<uint16_t>(body, section_field),
                       LoadOrZero<uint32_t>(body, offset_field)}
      .Key();
}

// Every record that opens a scope says where the one that closes it is.
uint32_t ScopeEnd(const Record& record) {
  return LoadOrZero<uint32_t>(record.body, 4);
}

class ProcedureWalk {
 public:
  ProcedureWalk(Bytes symbols, CompilandLines& lines, PdbTexts& texts, Publics& publics,
                std::span<Target> targets, Names& names)
      : symbols_(symbols),
        lines_(lines),
        texts_(texts),
        publics_(publics),
        targets_(targets),
        names_(names) {}

  bool Run() {
    constexpr uint32_t kSignatureSize = 4;
    for (uint32_t position = kSignatureSize; position < symbols_.size();) {
      const uint32_t start = position;
      const Record record = Take(position);
      if (IsProcedure(record.kind)) {
        EnterProcedure(record, start, position);
        position = std::max(position, ScopeEnd(record));
      } else if (record.kind == kThunk) {
        const uint64_t address = AddressAt(record.body, 12, 16);
        Name(address, LoadOrZero<uint16_t>(record.body, 18), {address, SliceOf(record.body, 21)},
             start);
      } else if (record.kind == kSeparatedCode) {
        separated_.push_back(record.body);
      }
    }
    NameSeparatedCode();
    return is_sound_;
  }

 private:
  struct Procedure {
    uint64_t address = 0;
    Bytes name;
    uint32_t type = 0;
    bool type_is_id = false;
  };

  Record Take(uint32_t& position) {
    ByteReader reader(SliceOf(symbols_, position));
    const Record record = TakeRecord(reader);
    is_sound_ &= reader.ok() && record.kind != 0;
    position = static_cast<uint32_t>(symbols_.size() - reader.remaining());
    return record;
  }

  void EnterProcedure(const Record& record, uint32_t start, uint32_t first_child) {
    const Procedure procedure = {AddressAt(record.body, 28, 32), SliceOf(record.body, 35),
                                 LoadOrZero<uint32_t>(record.body, 24),
                                 record.kind >= kLocalProcedureWithId};
    procedures_.push_back(procedure);
    const std::span<Target> inside =
        Name(procedure.address, LoadOrZero<uint32_t>(record.body, 12), procedure, start);
    if (inside.empty()) return;

    open_scopes_ = {
        {start, static_cast<uint32_t>(std::min<size_t>(ScopeEnd(record), symbols_.size()))}};
    for (uint32_t position = first_child; position < open_scopes_.front().end;) {
      while (position >= open_scopes_.back().end) open_scopes_.pop_back();
      const uint32_t child_start = position;
      const Record child = Take(position);
      if (child.kind != kInlineSite && child.kind != kCountedInlineSite) continue;
      if (EnterInlineSite(child, child_start, procedure.address, inside)) {
        open_scopes_.push_back({child_start, ScopeEnd(child)});
      } else {
        position = std::max(position, ScopeEnd(child));
      }
    }
  }

  // Returns the targets in the range, unless none of them was new.
  std::span<Target> Name(uint64_t address, uint32_t size, const Procedure& procedure,
                         uint32_t scope) {
    const std::span<Target> inside = RowsBetween(targets_, address, address + size);
    FunctionName function;
    for (Target& target : inside) {
      if (target.lookup->place.valid()) continue;
      if (!function.valid()) function = NameOf(procedure);
      if (!function.valid()) break;
      target.lookup->place = names_.Add(function, Resolve(lines_.At(target.offset)));
      target.scope = scope;
    }
    return function.valid() ? inside : std::span<Target>();
  }

  FunctionName NameOf(const Procedure& procedure) {
    const std::string_view written = ByteReader(procedure.name).CString();
    // Compilers leave the names of some functions that they generate decorated.
    const StringIndex name = written.starts_with('?')
                                 ? names_.AddText(Undecorate(written, /*is_x86=*/false))
                                 : names_.AddText(written);
    const uint32_t type = procedure.type_is_id ? texts_.TypeOfId(procedure.type) : procedure.type;
    const Publics::Symbol* symbol = publics_.Preceding(procedure.address);
    return {name, texts_.Definition(name, type, Resolve(lines_.At(procedure.address))),
            symbol != nullptr && symbol->address == procedure.address && symbol->is_folded};
  }

  bool EnterInlineSite(const Record& site, uint32_t start, uint64_t procedure,
                       std::span<Target> targets) {
    const auto inlinee = LoadOrZero<uint32_t>(site.body, 8);
    const FileLine definition = lines_.DefinitionOf(inlinee);
    DecodeInlineRanges(SliceOf(site.body, site.kind == kInlineSite ? 12 : 16), definition, ranges_);
    bool is_hit = false;
    for (const InlineRange& range : ranges_) {
      for (Target& target : RowsBetween(targets, procedure + range.begin, procedure + range.end)) {
        if (target.scope != open_scopes_.back().start) continue;
        // The lines count from the definition's, and mean nothing without it.
        const bool has_lines = definition.file != UINT32_MAX;
        target.lookup->place = names_.Add(
            texts_.Inlinee(inlinee, lines_, has_lines ? Resolve(definition) : SourceLine()),
            has_lines ? Resolve(range.source) : SourceLine(), target.lookup->place);
        target.scope = start;
        is_hit = true;
      }
    }
    return is_hit;
  }

  // Profile-guided optimisation moves the rarely run parts of a procedure elsewhere.
  void NameSeparatedCode() {
    if (!separated_.empty()) SortBy(procedures_, &Procedure::address);
    for (const Bytes part : separated_) {
      const uint64_t owner = AddressAt(part, 20, 26);
      const Procedure* procedure = LastAtOrBefore(procedures_, owner, &Procedure::address);
      if (procedure == nullptr || procedure->address != owner) continue;
      Name(AddressAt(part, 16, 24), LoadOrZero<uint32_t>(part, 8), *procedure, 0);
    }
  }

  SourceLine Resolve(FileLine source) { return {texts_.Path(source.file, lines_), source.line}; }

  struct Scope {
    uint32_t start = 0;
    uint32_t end = 0;
  };

  Bytes symbols_;
  CompilandLines& lines_;
  PdbTexts& texts_;
  Publics& publics_;
  std::span<Target> targets_;
  Names& names_;
  std::vector<Procedure> procedures_;
  std::vector<Bytes> separated_;
  std::vector<Scope> open_scopes_;
  std::vector<InlineRange> ranges_;
  bool is_sound_ = true;
};

}  // namespace

bool NameFromProcedures(Bytes symbols, CompilandLines& lines, PdbTexts& texts, Publics& publics,
                        std::span<Target> targets, Names& names) {
  return ProcedureWalk(symbols, lines, texts, publics, targets, names).Run();
}

}  // namespace tracelode::pdb
