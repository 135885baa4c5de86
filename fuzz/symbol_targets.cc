#include <algorithm>

#include "base/error.h"
#include "base/json/json_value.h"
#include "binary/code_end.h"
#include "binary/frame_entry.h"
#include "fuzz/parts.h"
#include "symbols/files/kernel_symbols.h"
#include "symbols/maps/generated_function.h"
#include "symbols/maps/source_map.h"
#include "symbols/symbol_file.h"
#include "unwind/call_frame_program.h"
#include "unwind/module_rules.h"
#include "unwind/stack_walker.h"

namespace tracelode::fuzz {
namespace {

// Where the seeds have their code.
constexpr uint64_t kFirstOffset = 0x1000;
constexpr uint64_t kLastOffset = 0x1400;

void NameOffsets(SymbolFile& file) {
  std::vector<Lookup> lookups = {{0}};
  for (uint64_t offset = kFirstOffset; offset < kLastOffset; offset += 13)
    lookups.push_back({offset});
  lookups.insert(lookups.end(), {{UINT32_MAX}, {UINT64_MAX}});
  Names names;
  const FunctionRanges ranges = file.Ranges();
  file.Name(lookups, ranges, names);
  GroupByRange(lookups, ranges, names);
  for (const StringIndex text : IndexRange<StringIndex>(names.strings.size()))
    RequireUtf8(names.strings[text]);
  for (const Lookup& lookup : lookups) {
    for (PlaceIndex place = lookup.place; place.valid(); place = names.places[place].inlined_at) {
      const PlaceIndex caller = names.places[place].inlined_at;
      Require(!caller.valid() || caller.value() < place.value(), "a chain of inlined calls ends");
    }
  }
}

void FindUnwindRules(const ElfFile& elf) {
  unwind::ModuleRules rules(elf);
  for (uint64_t offset = kFirstOffset; offset < kLastOffset; offset += 29)
    rules.Find(elf.base_address() + offset);
}

// Code lies at small addresses. Only that at odd ones has a table.
class FuzzedCode : public unwind::CodeSpace {
 public:
  FuzzedCode(const CommonFrameEntry& common, const FrameEntry& entry, Bytes code)
      : common_(common), entry_(entry), code_(code) {}

  bool HasCodeAt(uint64_t address) override { return address < 2 * code_.size(); }

  const unwind::FrameRule* RuleAt(const unwind::WalkedFrame& frame) override {
    if (!HasCodeAt(frame.address)) return nullptr;
    rule_ = frame.address % 2 == 0
                ? unwind::FrameRule()
                : unwind::RuleFromProgram(common_, entry_, entry_.begin + frame.address);
    return &rule_;
  }

  const unwind::FrameRule* RuleOutsideFrameAt(uint64_t address) override {
    const auto read = [&](uint64_t start, std::span<uint8_t> buffer) {
      return SliceOf(code_, start, buffer.size());
    };
    outside_ = unwind::RuleOutsideFrame(address, read);
    return outside_ ? &*outside_ : nullptr;
  }

 private:
  CommonFrameEntry common_;
  FrameEntry entry_;
  Bytes code_;
  unwind::FrameRule rule_;
  std::optional<unwind::FrameRule> outside_;
};

}  // namespace

bool RunSymbolFile(std::string_view input) {
  try {
    const SharedSource source = SourceOf(input);
    if (input.starts_with("ffff")) {
      NameOffsets(*OpenKernelSymbols({source, "00"}));
      NameOffsets(*OpenKernelSymbols({source, "00", "module", 0xFFFFFFFFC0000000}));
      return true;
    }
    if (ElfFile::StartsLike(AsBytes(input))) FindUnwindRules(ElfFile(source));
    NameOffsets(*OpenSymbolFile({"symbols", source}, input.size() % 2 == 0 ? 0 : 0x5000));
    return true;
  } catch (const Error&) {
    return false;
  }
}

// The map may carry the generated script too, which a real one does not.
bool RunSourceMap(std::string_view input) {
  const std::array<GeneratedFunction, 4> functions = {
      {{"f", 0, 10}, {"", 0, 30}, {"get", 1, 4}, {"s", 2, 110}}};
  const json::Value root = json::Parse(input);
  FitScript(functions, json::TextOf(json::Member(root, "script")));
  try {
    const SourceMap map(input, {0, 1, 2});
    FitMap(functions, map, /*has_script=*/false);
    SegmentOfLine(map, 0);
    for (const GeneratedFunction& function : functions) {
      if (const SourceMap::Segment* segment = SegmentAt(map, function)) map.SourceFrom(*segment);
      NameSegmentOf(map, function);
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

// The parts are a CIE, an FDE, code, the registers and the stack.
bool RunUnwinder(std::string_view input) {
  const std::optional<CommonFrameEntry> common =
      ParseCommonFrameEntry(ByteReader(AsBytes(TakePart(input))), 8);
  if (!common) return false;
  const std::optional<FrameEntry> entry =
      ParseFrameEntry(ByteReader(AsBytes(TakePart(input))), 0, *common, 8);
  if (!entry) return false;
  const Bytes code = AsBytes(TakePart(input));
  for (const PeMachine machine : {PeMachine::kX86, PeMachine::kX64, PeMachine::kArm64})
    Require(LikelyFunctionSize(machine, 0, code) <= code.size(), "a function ends in its code");

  unwind::ThreadSnapshot thread;
  ByteReader registers(AsBytes(TakePart(input)));
  for (uint8_t number = 0; number < unwind::kRegisterCount; ++number)
    thread.registers.Set(number, registers.U64());
  std::vector<uint64_t> chain;
  while (!registers.empty()) chain.push_back(registers.U64());
  thread.chain = chain;
  thread.stack = AsBytes(input);
  FuzzedCode space(*common, *entry, code);
  std::vector<unwind::WalkedFrame> frames;
  unwind::WalkStack(thread, space, frames);
  return true;
}

}  // namespace tracelode::fuzz
