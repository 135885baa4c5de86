#include "formats/tlode/row_reader.h"

#include <algorithm>
#include <bit>

namespace tracelode::tlode {
namespace {

// A value that a later version added is read as the first, which means "unknown".
template <typename Enum>
Enum EnumUpTo(Enum last, uint64_t value) {
  return static_cast<Enum>(value <= static_cast<uint64_t>(last) ? value : 0);
}

Tier TierOf(uint64_t value) {
  return EnumUpTo(static_cast<Tier>(kTierCount - 1), value);
}

uint32_t Low32(uint64_t value) {
  return static_cast<uint32_t>(value);
}

}  // namespace

void RowReader::Add(uint64_t number, const TextRow& row) {
  texts_.Set(number, trace_.strings.Intern(row.text));
}

void RowReader::Add(uint64_t number, const ModuleRow& row) {
  modules_.Set(number, trace_.modules.Intern({TextAt(row.path), row.size, Low32(row.link_time),
                                              Low32(row.checksum), TextAt(row.debug_file),
                                              TextAt(row.debug_id), row.is_kernel != 0,
                                              TextAt(row.build_id)}));
}

void RowReader::Add(uint64_t number, const JitFunctionRow& row) {
  jit_functions_.Set(
      number, trace_.jit_functions.Intern({TextAt(row.name), TextAt(row.url), Low32(row.line),
                                           Low32(row.column), EnumUpTo(kLastCodeKind, row.kind)}));
}

void RowReader::Add(uint64_t /*number*/, const OriginalRow& row) {
  const JitFunctionIndex function = Lookup(jit_functions_, row.function);
  if (!function.valid()) return;
  trace_.symbols.originals[function] = {TextAt(row.name), TextAt(row.url), Low32(row.line),
                                        Low32(row.column), trace_.jit_functions[function].kind};
}

void RowReader::Add(uint64_t /*number*/, const OriginalLineRow& row) {
  const FrameIndex frame = Lookup(frames_, row.frame);
  if (frame.valid()) trace_.symbols.original_lines[frame] = Low32(row.line);
}

void RowReader::Add(uint64_t number, const CodePieceRow& row) {
  const JitFunctionIndex function = Lookup(jit_functions_, row.function);
  if (!function.valid()) return;
  code_.Set(number,
            trace_.program_text.code.Add({.function = function,
                                          .tier = TierOf(row.tier),
                                          .processor = static_cast<Processor>(row.processor),
                                          .address = row.address,
                                          .bytes = row.bytes}));
}

void RowReader::Add(uint64_t /*number*/, const CodeLineRow& row) {
  const CodePieceIndex code = Lookup(code_, row.code);
  if (!code.valid()) return;
  std::vector<CodePiece::Line>& lines = trace_.program_text.code[code].lines;
  if (lines.empty() || lines.back().offset <= Low32(row.offset))
    lines.push_back({Low32(row.offset), Low32(row.line), Lookup(jit_functions_, row.inlined)});
}

void RowReader::Add(uint64_t /*number*/, const ScriptRow& row) {
  const JitFunctionIndex function = Lookup(jit_functions_, row.function);
  const StringIndex text = Lookup(texts_, row.text);
  if (function.valid() && text.valid())
    trace_.program_text.scripts[function] = {TextAt(row.url), text, Low32(row.first_line)};
}

void RowReader::Add(uint64_t /*number*/, const ChecksumRow& row) {
  trace_.program_text.checksums[{Lookup(modules_, row.module), TextAt(row.file)}] =
      TextAt(row.checksum);
}

void RowReader::Add(uint64_t number, const FrameRow& row) {
  Frame frame = Frame::Truncated();
  if (row.type == static_cast<uint64_t>(Frame::Type::kNative)) {
    const ModuleIndex module = Lookup(modules_, row.owner);
    if (module.valid()) frame = Frame::Native(module, row.position, row.is_return_address != 0);
  } else if (row.type == static_cast<uint64_t>(Frame::Type::kJit)) {
    const JitFunctionIndex function = Lookup(jit_functions_, row.owner);
    if (function.valid())
      frame = Frame::Jit(function, TierOf(row.tier), Low32(row.position), Low32(row.position >> 32))
                  .InCode(Lookup(code_, row.code), Low32(row.code_offset));
  } else if (row.type == static_cast<uint64_t>(Frame::Type::kAddress)) {
    frame = Frame::Address(row.position);
  } else if (row.type != static_cast<uint64_t>(Frame::Type::kTruncated)) {
    ++faults_;
  }
  const FrameIndex index = trace_.frames.Intern(frame);
  if (frame.type() == Frame::Type::kTruncated) truncated_frame_ = index;
  frames_.Set(number, index);
}

void RowReader::Add(uint64_t number, const PlaceRow& row) {
  const uint64_t faults_before = faults_;
  const SourcePlace place = {TextAt(row.function),
                             TextAt(row.file),
                             Low32(row.line),
                             Lookup(places_, row.inlined_at),
                             row.start,
                             TextAt(row.definition),
                             row.is_folded != 0};
  // A frame is better left an offset than given part of its names.
  const bool is_whole =
      faults_ == faults_before && (row.inlined_at == 0 || place.inlined_at.valid());
  places_.Set(number, is_whole ? trace_.symbols.places.Intern(place) : PlaceIndex());
}

void RowReader::Add(uint64_t /*number*/, const FrameNameRow& row) {
  const FrameIndex frame = Lookup(frames_, row.frame);
  if (frame.valid() && trace_.frames[frame].type() == Frame::Type::kNative) {
    trace_.symbols.of_frame.GrowTo(frame) = Lookup(places_, row.place);
  }
}

void RowReader::Add(uint64_t /*number*/, const ModuleSymbolsRow& row) {
  const ModuleIndex module = Lookup(modules_, row.module);
  if (!module.valid()) return;
  trace_.symbols.of_module.GrowTo(module) = {EnumUpTo(SymbolDetail::kLines, row.detail),
                                             TextAt(row.source)};
}

void RowReader::Add(uint64_t number, const StackRow& row) {
  const FrameIndex frame = Lookup(frames_, row.frame);
  // The frames outside a lost one are dropped with it: [truncated] is always the outermost.
  const bool is_cut = !frame.valid() || frame == truncated_frame_;
  stacks_.Set(number,
              is_cut ? trace_.TruncatedStack() : trace_.stacks.Extend(StackAt(row.parent), frame));
}

void RowReader::Add(uint64_t number, const FieldRow& row) {
  MarkerField field = {TextAt(row.key), row.value};
  if (row.type == kTextField) field.value = TextAt(row.value);
  if (row.type == kSignedField) field.value = std::bit_cast<int64_t>(row.value);
  if (row.type == kRealField) field.value = std::bit_cast<double>(row.value);
  if (row.type == kTruthField) field.value = row.value != 0;
  fields_.Set(number, Index<MarkerField>::After(trace_.markers.fields.size()).value());
  trace_.markers.fields.push_back(field);
}

template <typename Description>
void RowReader::CorrectStack(Ref event, Ref stack) {
  const std::optional<size_t> position = PositionOf<Description>(event);
  const StackIndex corrected = Lookup(stacks_, stack);
  if (position && corrected.valid()) schema::SetStack<Description>(trace_, *position, corrected);
}

void RowReader::Add(uint64_t /*number*/, const CorrectionRow& row) {
  if (row.is_wait != 0) {
    CorrectStack<schema::Waits>(row.event, row.stack);
  } else {
    CorrectStack<schema::Samples>(row.event, row.stack);
  }
}

void RowReader::Add(uint64_t /*number*/, const StackEventCorrectionRow& row) {
  CorrectStack<schema::StackEvents>(row.event, row.stack);
}

void RowReader::Add(uint64_t /*number*/, const FreeRow& row) {
  BlockTable& blocks = trace_.heap.blocks;
  const std::optional<size_t> position = PositionOf<schema::HeapBlocks>(row.block);
  if (!IsPossibleAmount(row.time)) {
    ++faults_;
  } else if (position) {
    blocks.freed_at[*position] = std::max(row.time, blocks.time[*position]);
  }
}

void RowReader::Add(uint64_t /*number*/, const PoolRow& row) {
  if (const std::optional<size_t> position = PositionOf<schema::HeapBlocks>(row.block))
    trace_.heap.MarkAsPool(*position, KeyAt<HeapIndex>(row.heap));
}

void RowReader::Resolve(Ref ref, ProcessIndex& process) {
  process = KeyAt<ProcessIndex>(ref);
  if (process.valid()) return;
  if (!unknown_process_.valid()) unknown_process_ = trace_.processes.Add({});
  process = unknown_process_;
}

void RowReader::Resolve(Ref ref, ThreadIndex& thread) {
  thread = KeyAt<ThreadIndex>(ref);
  if (thread.valid()) return;
  if (!unknown_thread_.valid()) {
    Thread unknown;
    Resolve(0, unknown.process);
    unknown_thread_ = trace_.threads.Add(unknown);
  }
  thread = unknown_thread_;
}

FieldRange RowReader::FieldsAt(Ref first, uint64_t count) {
  const uint32_t* begin = fields_.Find(first);
  const uint32_t* last = fields_.Find(first + count - 1);
  if (begin != nullptr && last != nullptr && *last >= *begin && *last - *begin == count - 1)
    return {*begin, Low32(count)};
  ++faults_;
  return {};
}

// Older files do not say at which edge a wait was cut. One that was under way already begins at
// time 0, or from ETW has no reason.
void RowReader::InferEdge(Wait& wait) {
  if (wait.begin > 0 && wait.reason.valid()) wait.flags.predates_recording = false;
}

StringIndex RowReader::TextAt(Ref ref) {
  const StringIndex text = Lookup(texts_, ref);
  return text.valid() || ref == 0 ? text : trace_.strings.Intern("[lost]");
}

StackIndex RowReader::StackAt(Ref ref) {
  const StackIndex stack = Lookup(stacks_, ref);
  return stack.valid() || ref == 0 ? stack : trace_.TruncatedStack();
}

}  // namespace tracelode::tlode
