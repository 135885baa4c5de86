#include "annotate/block_finder.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/containers/search.h"

namespace tracelode {
namespace {

// In its module or piece of code. For a caller, it lies inside the call instruction.
uint64_t OffsetOf(const Frame& frame) {
  return frame.type() == Frame::Type::kJit ? frame.code_offset() : frame.lookup_offset();
}

// Gives the row its place in `function`, which may be one of several that were inlined there.
void PlaceRow(const Names& names, PlaceIndex innermost, std::string_view function, bool is_inlined,
              AssemblyRow& row) {
  PlaceIndex place = innermost;
  const auto name_of = [&](PlaceIndex index) {
    return names.strings[names.places[index].function];
  };
  while (name_of(place) != function && names.places[place].inlined_at.valid())
    place = names.places[place].inlined_at;
  row.is_own = !is_inlined || name_of(place) == function;
  row.file = names.strings[names.places[place].file];
  row.line = names.places[place].line;
  if (place != innermost) row.inlined = name_of(innermost);
}

}  // namespace

void BlockFinder::Add(const FunctionCall& call) {
  const Frame::Type type = request_.trace.frames[call.frame].type();
  if (type == Frame::Type::kJit) return AddGenerated(call);
  if (type == Frame::Type::kNative) return AddNative(call);
  notes_.insert("The trace does not say what code this was.");
}

void BlockFinder::AddGenerated(const FunctionCall& call) {
  const Frame& frame = request_.trace.frames[call.frame];
  if (frame.tier() == Tier::kInterpreter || frame.tier() == Tier::kBaselineInterpreter) {
    notes_.insert("While it is interpreted, it has no machine code.");
    return;
  }
  if (!frame.code().valid()) {
    notes_.insert(
        "The trace lacks generated code's bytes unless a jitdump gave them, as Node's does on "
        "Linux. A scrubbed trace has none.");
    return;
  }
  for (Found& found : found_) {
    if (found.piece == frame.code()) return found.calls.push_back(call);
  }
  const CodePiece& piece = request_.trace.program_text.code[frame.code()];
  if (HasRoomFor(piece.processor))
    found_.push_back({.piece = frame.code(), .offsets = {0, piece.bytes.size()}, .calls = {call}});
}

void BlockFinder::AddNative(const FunctionCall& call) {
  constexpr uint64_t kLargestBlock = uint64_t{4} << 20;
  constexpr uint64_t kGuessedBytes = 64;
  const Frame& frame = request_.trace.frames[call.frame];
  std::unique_ptr<ModuleCode>& module = modules_[frame.module()];
  if (!module) {
    module = std::make_unique<ModuleCode>(request_.trace, frame.module(),
                                          request_.locations.symbols.all);
  }
  if (!module->failure().empty()) {
    notes_.insert(module->failure());
    return;
  }
  for (Found& found : found_) {
    if (found.module == module.get() && found.offsets.Contains(OffsetOf(frame)))
      return found.calls.push_back(call);
  }
  if (!HasRoomFor(module->processor())) return;
  AddressRange offsets = module->FunctionAround(OffsetOf(frame));
  if (offsets.empty() || offsets.size() > kLargestBlock) {
    // x86 cannot be decoded backwards, so the call before a return address stays unknown.
    notes_.insert("Nothing says where this function begins, so a listing starts at a sample.");
    if (frame.is_return_address()) return;
    offsets = AddressRange::OfSize(frame.position(), kGuessedBytes);
  }
  found_.push_back({.module = module.get(), .offsets = offsets, .calls = {call}});
}

bool BlockFinder::HasRoomFor(Processor processor) {
  if (!CanDisassemble(processor)) {
    notes_.insert("Tracelode disassembles x86, x86-64 and ARM64, and this code is for another.");
    return false;
  }
  if (found_.size() < most_blocks_) return true;
  notes_.insert(
      fmt::format("Only the heaviest {} of its places in machine code are shown.", most_blocks_));
  return false;
}

std::vector<CodeBlock> BlockFinder::Finish() {
  std::vector<CodeBlock> blocks;
  blocks.reserve(found_.size());
  for (const Found& found : found_) blocks.push_back(Decode(found));
  for (const auto& [index, module] : modules_) NameNativeRows(*module, blocks);
  for (size_t index = 0; index < blocks.size(); ++index) {
    if (found_[index].piece.valid()) NameGeneratedRows(found_[index], blocks[index]);
    PlaceCalls(index, blocks[index]);
  }
  return blocks;
}

CodeBlock BlockFinder::Decode(const Found& found) const {
  const Trace& trace = request_.trace;
  CodeBlock block;
  std::vector<uint8_t> bytes;
  uint64_t base = 0;
  if (found.module != nullptr) {
    const FunctionIndex owner = request_.functions.OutermostAt(found.calls.front().frame);
    block = {.owner = request_.functions.Describe(owner).label,
             .processor = found.module->processor()};
    bytes = found.module->Read(found.offsets);
    base = found.module->base();
  } else {
    const CodePiece& piece = trace.program_text.code[found.piece];
    block = {.owner = std::string(trace.strings[trace.SourceOf(piece.function).name]),
             .tier = piece.tier,
             .processor = piece.processor};
    bytes = piece.bytes;
    base = piece.address;
  }
  block.addresses = AddressRange::OfSize(base + found.offsets.begin, bytes.size());

  std::set<uint64_t> starts;
  for (const FunctionCall& call : found.calls) {
    const Frame& frame = trace.frames[call.frame];
    if (frame.type() == Frame::Type::kNative) starts.insert(base + frame.position());
  }
  for (MachineInstruction& instruction :
       Disassemble(block.processor, bytes, block.addresses.begin, starts))
    block.rows.push_back({.instruction = std::move(instruction)});
  return block;
}

// All blocks at once, since a large symbol file takes long to go through.
void BlockFinder::NameNativeRows(ModuleCode& module, std::vector<CodeBlock>& blocks) const {
  const auto for_each_row = [&](const auto& visit) {
    for (size_t index = 0; index < blocks.size(); ++index) {
      if (found_[index].module != &module) continue;
      for (AssemblyRow& row : blocks[index].rows) visit(found_[index], blocks[index], row);
    }
  };
  std::vector<uint64_t> offsets;
  for_each_row([&](const Found& /*found*/, const CodeBlock& /*block*/, const AssemblyRow& row) {
    offsets.push_back(row.instruction.address - module.base());
    if (row.instruction.target) offsets.push_back(*row.instruction.target - module.base());
  });
  if (offsets.empty()) return;
  const HashMap<uint64_t, PlaceIndex> places = module.PlacesOf(std::move(offsets));
  const std::string name = request_.functions.Describe(request_.function).name;
  for_each_row([&](const Found& found, const CodeBlock& block, AssemblyRow& row) {
    const bool is_inlined =
        request_.functions.OutermostAt(found.calls.front().frame) != request_.function;
    row.is_own = !is_inlined;
    if (const auto place = places.find(row.instruction.address - module.base());
        place != places.end())
      PlaceRow(module.names(), place->second, name, is_inlined, row);
    const std::optional<uint64_t> target = row.instruction.target;
    if (!target || block.addresses.Contains(*target)) return;
    if (const auto callee = places.find(*target - module.base()); callee != places.end())
      row.callee = module.names().strings[module.Outermost(callee->second).function];
  });
}

void BlockFinder::NameGeneratedRows(const Found& found, CodeBlock& block) const {
  const Trace& trace = request_.trace;
  const CodePiece& piece = trace.program_text.code[found.piece];
  const JitFunctionIndex asked = trace.frames[found.calls.front().frame].jit_function();
  for (AssemblyRow& row : block.rows) {
    const CodePiece::Line* known = LastAtOrBefore(
        piece.lines, row.instruction.address - piece.address, &CodePiece::Line::offset);
    const CodePiece::Line line = known == nullptr ? CodePiece::Line() : *known;
    const JitFunctionIndex innermost = line.inlined.valid() ? line.inlined : piece.function;
    row.is_own = asked == piece.function || asked == innermost;
    if (innermost != asked && row.is_own)
      row.inlined = trace.strings[trace.SourceOf(innermost).name];
    // These lines are those of the generated script, and only sampled ones have been mapped.
    if (innermost != asked || trace.symbols.originals.contains(asked)) continue;
    row.file = trace.strings[trace.jit_functions[asked].url];
    row.line = line.line;
  }
}

// The trace's own lines count, so that the rows agree with every other view.
void BlockFinder::PlaceCalls(size_t index, CodeBlock& block) {
  const Found& found = found_[index];
  for (const FunctionCall& call : found.calls) {
    const uint64_t address =
        block.addresses.begin + OffsetOf(request_.trace.frames[call.frame]) - found.offsets.begin;
    AssemblyRow* row = LastAtOrBefore(
        block.rows, address, [](const AssemblyRow& other) { return other.instruction.address; });
    if (row == nullptr || !block.addresses.Contains(address)) continue;
    rows_of_frames_[call.frame] = {index, static_cast<size_t>(row - block.rows.data())};
    row->is_own = true;
    if (call.line == 0) continue;
    row->file = request_.trace.strings[call.file];
    row->line = call.line;
  }
}

}  // namespace tracelode
