#include "symbols/files/breakpad_symbols.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/containers/hash.h"
#include "base/error.h"
#include "base/io/inputs.h"
#include "base/io/line_reader.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "symbols/demangle.h"
#include "symbols/files/call_chain.h"
#include "symbols/files/symbol_table.h"

namespace tracelode {
namespace {

// The fields of a record. One that is not a number clears ok().
class BreakpadFields {
 public:
  explicit BreakpadFields(std::string_view line) : rest_(line) {}

  bool ok() const { return ok_; }
  std::string_view rest() const { return rest_; }

  bool Skip(std::string_view prefix) { return TakePrefix(rest_, prefix); }
  std::string_view Word() { return TakeUntil(rest_, ' '); }
  uint64_t Hex() { return Check(ParseHex(Word())); }
  uint64_t Decimal() { return Check(ParseDecimal(Word())); }
  uint32_t LineNumber() {
    const std::optional<uint64_t> line = ParseDecimal(Word());  // Some writers give -1.
    return line && *line <= UINT32_MAX ? static_cast<uint32_t>(*line) : 0;
  }
  AddressRange Range() {
    const uint64_t begin = Hex();
    return AddressRange::OfSize(begin, Hex());
  }

 private:
  uint64_t Check(std::optional<uint64_t> number) {
    ok_ &= number.has_value();
    return number.value_or(0);
  }

  std::string_view rest_;
  bool ok_ = true;
};

// Empty for what the writers put where they knew no name.
std::string BreakpadFunctionName(std::string_view text) {
  if (text == "<name omitted>" || text.starts_with("<unknown")) return "";
  return IsMangled(text) || text.starts_with('?') ? Demangle(text) : std::string(text);
}

class BreakpadScan {
 public:
  BreakpadScan(const SharedSource& source, std::span<Lookup> lookups, Names& names)
      : lines_(*source), texts_(CachedSource(source)), lookups_(lookups), names_(names) {}

  void Run(const FunctionRanges& binary_ranges) {
    while (const std::optional<std::string_view> line = lines_.Next()) {
      BreakpadFields fields(Trim(*line));
      // Only line records start with a digit or in lower case.
      if (!line->empty() && (line->front() < 'A' || line->front() > 'Z')) {
        if (new_function_) NoteFileOfFunction(fields, /*field=*/3);
        if (!chains_.empty()) ReadLine(fields);
      } else if (fields.Skip("INLINE ")) {
        if (new_function_ && HasCallFile(fields.rest())) NoteFileOfFunction(fields, /*field=*/2);
        if (!chains_.empty()) ReadInline(fields);
      } else {
        ReadOtherRecord(fields);
      }
      malformed_ += fields.ok() ? 0 : 1;
    }
    FinishFunction();

    const FunctionRanges own_ranges(std::move(ranges_));
    SymbolTable(std::move(symbols_), [&](uint64_t offset) {
      return BreakpadFunctionName(TextAt(offset));
    }).Name(lookups_, binary_ranges.empty() ? own_ranges : binary_ranges, names_);
    if (binary_ranges.empty()) GroupByRange(lookups_, own_ranges, names_);
    if (malformed_ > 0) throw Error("has " + FormatCountOf(malformed_, "malformed line"));
  }

 private:
  // A text that records refer to by number. It is read again if it turns out to be needed.
  struct NumberedText {
    uint64_t offset = 0;
    StringIndex text;
  };
  using NumberedTexts = HashMap<uint64_t, NumberedText>;

  void ReadOtherRecord(BreakpadFields& fields) {
    const std::string_view kind = fields.Word();
    if (kind == "FILE" || kind == "INLINE_ORIGIN") {
      const uint64_t number = fields.Decimal();
      if (fields.ok())
        (kind == "FILE" ? files_ : origins_)[number] = {lines_.OffsetOf(fields.rest())};
    } else if (kind == "FUNC") {
      FinishFunction();
      BeginFunction(fields);
    } else if (kind == "PUBLIC") {
      fields.Skip("m ");
      const uint64_t start = fields.Hex();
      fields.Word();  // The size of the parameters.
      if (fields.ok())
        symbols_.push_back({start, UINT64_MAX, false, false, lines_.OffsetOf(fields.rest())});
    } else if (kind == "STACK" && fields.Skip("CFI INIT ")) {
      const AddressRange range = fields.Range();
      if (fields.ok()) ranges_.push_back({range.begin, range.end, range.begin});
    }
  }

  void BeginFunction(BreakpadFields& fields) {
    const bool is_folded = fields.Skip("m ");
    const AddressRange range = fields.Range();
    fields.Word();  // The size of the parameters.
    if (!fields.ok()) return;
    new_function_ = std::hash<std::string_view>()(fields.rest());
    // It ends the public symbol before it.
    symbols_.push_back({range.begin, range.end, true, false, lines_.OffsetOf(fields.rest())});

    const std::span<Lookup> inside = RowsBetween(lookups_, range.begin, range.end);
    if (inside.empty()) return;
    const StringIndex name = names_.AddText(BreakpadFunctionName(fields.rest()));
    if (!name.valid()) return;
    for (Lookup& lookup : inside) {
      if (!lookup.place.valid()) chains_.push_back({lookup.offset, &lookup, {name, {}, is_folded}});
    }
    innermost_lines_.assign(chains_.size(), {});
  }

  // Inlined calls have only names, so the first function with a name keeps that alone. One in
  // another file is told apart by the file.
  void NoteFileOfFunction(BreakpadFields fields, int field) {
    for (; field > 0; --field) fields.Word();
    const uint64_t file = fields.Decimal();
    const size_t name = std::exchange(new_function_, std::nullopt).value_or(0);
    if (first_files_.try_emplace(name, file).first->second == file) return;
    for (CallChain& chain : chains_) chain.function.definition = FileName(file);
  }

  // The first form of the INLINE record had none.
  static bool HasCallFile(std::string_view fields) {
    return std::count(fields.begin(), fields.end(), ' ') % 2 == 1;
  }

  void ReadInline(BreakpadFields& fields) {
    const bool has_file = HasCallFile(fields.rest());
    InlinedCall call = {.depth = fields.Decimal(), .line = fields.LineNumber()};
    if (has_file) call.file = fields.Decimal();
    call.origin = fields.Decimal();
    while (fields.ok() && !fields.rest().empty()) {
      const AddressRange range = fields.Range();
      call.chains = RowsBetween(std::span(chains_), range.begin, range.end);
      if (fields.ok() && !call.chains.empty()) calls_.push_back(call);
    }
  }

  void ReadLine(BreakpadFields& fields) {
    const AddressRange range = fields.Range();
    const std::span<CallChain> inside = RowsBetween(std::span(chains_), range.begin, range.end);
    if (inside.empty()) return;
    const uint32_t number = fields.LineNumber();
    const SourceLine line = {FileName(fields.Decimal()), number};
    if (!fields.ok()) return;
    std::fill_n(innermost_lines_.begin() + (inside.data() - chains_.data()), inside.size(), line);
  }

  void FinishFunction() {
    // Writers order the calls by address or by depth.
    std::stable_sort(calls_.begin(), calls_.end(),
                     [](const InlinedCall& a, const InlinedCall& b) { return a.depth < b.depth; });
    for (const InlinedCall& call : calls_) {
      const StringIndex callee = Resolve(origins_, call.origin, BreakpadFunctionName);
      for (CallChain& chain : call.chains) {
        if (chain.scope != call.depth) continue;
        chain.Enter({callee}, {FileName(call.file), call.line}, names_);
        ++chain.scope;
      }
    }
    for (size_t i = 0; i < chains_.size(); ++i) chains_[i].Finish(innermost_lines_[i], names_);
    calls_.clear();
    chains_.clear();
  }

  StringIndex FileName(uint64_t number) {
    return Resolve(files_, number, [](std::string_view path) { return std::string(path); });
  }

  StringIndex Resolve(NumberedTexts& texts, uint64_t number,
                      std::string (*clean)(std::string_view)) {
    const auto found = texts.find(number);
    if (found == texts.end()) return {};
    NumberedText& entry = found.value();
    if (!entry.text.valid()) entry.text = names_.AddText(clean(TextAt(entry.offset)));
    return entry.text;
  }

  std::string TextAt(uint64_t offset) const { return std::string(Trim(texts_->ReadText(offset))); }

  struct InlinedCall {
    uint64_t depth = 0;
    uint32_t line = 0;
    uint64_t file = UINT64_MAX;
    uint64_t origin = 0;
    std::span<CallChain> chains;
  };

  LineReader lines_;
  SharedSource texts_;
  std::span<Lookup> lookups_;
  Names& names_;
  NumberedTexts files_;
  NumberedTexts origins_;
  std::vector<SymbolTable::Symbol> symbols_;
  std::vector<FunctionRange> ranges_;
  uint64_t malformed_ = 0;
  HashMap<size_t, uint64_t> first_files_;  // By the hash of a function's name.
  std::optional<size_t> new_function_;     // Until a record has told its file.

  // The lookups in the current function, and what its records have said about them.
  std::vector<CallChain> chains_;
  std::vector<SourceLine> innermost_lines_;
  std::vector<InlinedCall> calls_;
};

class BreakpadSymbols : public SymbolFile {
 public:
  explicit BreakpadSymbols(SharedSource source) : source_(std::move(source)) {
    const std::vector<uint8_t> head = source_->Read(0, kHeadSize);
    std::string_view text = AsText(head);
    BreakpadFields header(Trim(TakeUntil(text, '\n')));
    for (int field = 0; field < 3; ++field) header.Word();  // MODULE, system and architecture.

    Facts& facts = mutable_facts();
    facts.format = SymbolFormat::kBreakpad;
    facts.identity.debug_id = AsciiUpper(header.Word());
    while (text.starts_with("INFO ")) TakeUntil(text, '\n');
    facts.detail = DetailByFirstRecord(TakeUntil(text, ' '));
  }

  void Name(std::span<Lookup> lookups, const FunctionRanges& ranges, Names& names) override {
    BreakpadScan(source_, lookups, names).Run(ranges);
  }

 private:
  static SymbolDetail DetailByFirstRecord(std::string_view kind) {
    if (kind == "FILE" || kind == "INLINE_ORIGIN") return SymbolDetail::kLines;
    if (kind == "FUNC") return SymbolDetail::kFunctions;
    return kind == "PUBLIC" ? SymbolDetail::kPublics : SymbolDetail::kRanges;
  }

  SharedSource source_;
};

}  // namespace

bool StartsLikeBreakpad(Bytes head) {
  return AsText(head).starts_with("MODULE ");
}

std::unique_ptr<SymbolFile> OpenBreakpadSymbols(SharedSource source) {
  return std::make_unique<BreakpadSymbols>(std::move(source));
}

}  // namespace tracelode
