#include "formats/tlode/segment_reader.h"

#include <bit>

namespace tracelode::tlode {
namespace {

// A value that a later version added is read as the first, which means "unknown".
template <typename Enum>
Enum EnumUpTo(Enum last, uint64_t value) {
  return static_cast<Enum>(value <= static_cast<uint64_t>(last) ? value : 0);
}

uint32_t Low32(uint64_t value) {
  return static_cast<uint32_t>(value);
}

// Older files do not say at which edge a wait was cut. One that was under way already begins at
// time 0, or from ETW has no reason.
bool PredatesRecording(const WaitRow& row) {
  return (row.flags & (kIsOpen | kBeganInRecording)) == kIsOpen &&
         (row.begin <= 0 || row.reason == 0);
}

// The row that `number` has already become, or an earlier segment's with that key, or a new one.
template <typename Value, typename Key, typename Make>
Value RowFor(uint64_t number, RowMap<Value>& own, HashMap<Key, Value>& earlier, const Key& key,
             const Make& make) {
  if (const Value* known = own.Find(number + 1)) return *known;
  const auto found = earlier.find(key);
  const Value value = found == earlier.end() ? make() : found->second;
  earlier.erase(key);  // Two rows of one segment are two things.
  own.Set(number, value);
  return value;
}

}  // namespace

void SegmentReader::Add(uint64_t number, const TextRow& row) {
  texts_.Set(number, trace_.strings.Intern(row.text));
}

void SegmentReader::Add(uint64_t number, const ProcessRow& row) {
  const ProcessIndex index = RowFor(number, processes_, earlier_.processes, {row.pid, row.begin},
                                    [&] { return trace_.processes.Add({}); });
  trace_.processes[index] = {
      row.pid, row.parent_pid, TextAt(row.name), TextAt(row.command_line), {row.begin, row.end}};
}

void SegmentReader::Add(uint64_t number, const ThreadRow& row) {
  const ProcessIndex process = ProcessAt(row.process);
  const ThreadIndex index =
      RowFor(number, threads_, earlier_.threads, {process, row.tid, row.begin},
             [&] { return trace_.threads.Add({}); });
  trace_.threads[index] = {row.tid, process, TextAt(row.name), {row.begin, row.end}};
}

void SegmentReader::Add(uint64_t number, const ModuleRow& row) {
  modules_.Set(number, trace_.modules.Intern({TextAt(row.path), row.size, Low32(row.link_time),
                                              Low32(row.checksum), TextAt(row.debug_file),
                                              TextAt(row.debug_id), row.is_kernel != 0,
                                              TextAt(row.build_id)}));
}

void SegmentReader::Add(uint64_t number, const LoadRow& row) {
  const ModuleLoad load = {Lookup(modules_, row.module),
                           row.process == 0 ? ProcessIndex() : ProcessAt(row.process),
                           row.base,
                           {row.begin, row.end}};
  if (!load.module.valid()) return;
  const size_t index =
      RowFor(number, loads_, earlier_.loads, {load.module, load.process, row.base, row.begin}, [&] {
        trace_.module_loads.emplace_back();
        return trace_.module_loads.size() - 1;
      });
  trace_.module_loads[index] = load;
}

void SegmentReader::Add(uint64_t number, const JitFunctionRow& row) {
  jit_functions_.Set(
      number, trace_.jit_functions.Intern({TextAt(row.name), TextAt(row.url), Low32(row.line),
                                           Low32(row.column), EnumUpTo(kLastCodeKind, row.kind)}));
}

void SegmentReader::Add(uint64_t /*number*/, const OriginalRow& row) {
  const JitFunctionIndex function = Lookup(jit_functions_, row.function);
  if (!function.valid()) return;
  trace_.symbols.originals[function] = {TextAt(row.name), TextAt(row.url), Low32(row.line),
                                        Low32(row.column), trace_.jit_functions[function].kind};
}

void SegmentReader::Add(uint64_t /*number*/, const OriginalLineRow& row) {
  const FrameIndex frame = Lookup(frames_, row.frame);
  if (frame.valid()) trace_.symbols.original_lines[frame] = Low32(row.line);
}

void SegmentReader::Add(uint64_t number, const FrameRow& row) {
  Frame frame = Frame::Truncated();
  if (row.type == static_cast<uint64_t>(Frame::Type::kNative)) {
    const ModuleIndex module = Lookup(modules_, row.owner);
    if (module.valid()) frame = Frame::Native(module, row.position, row.is_return_address != 0);
  } else if (row.type == static_cast<uint64_t>(Frame::Type::kJit)) {
    const JitFunctionIndex function = Lookup(jit_functions_, row.owner);
    if (function.valid())
      frame = Frame::Jit(function, EnumUpTo(static_cast<Tier>(kTierCount - 1), row.tier),
                         Low32(row.position), Low32(row.position >> 32));
  } else if (row.type == static_cast<uint64_t>(Frame::Type::kAddress)) {
    frame = Frame::Address(row.position);
  } else if (row.type != static_cast<uint64_t>(Frame::Type::kTruncated)) {
    ++faults_;
  }
  frames_.Set(number, trace_.frames.Intern(frame));
}

void SegmentReader::Add(uint64_t number, const PlaceRow& row) {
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

void SegmentReader::Add(uint64_t /*number*/, const FrameNameRow& row) {
  const FrameIndex frame = Lookup(frames_, row.frame);
  if (frame.valid() && trace_.frames[frame].type() == Frame::Type::kNative) {
    trace_.symbols.of_frame.GrowTo(frame) = Lookup(places_, row.place);
  }
}

void SegmentReader::Add(uint64_t /*number*/, const ModuleSymbolsRow& row) {
  const ModuleIndex module = Lookup(modules_, row.module);
  if (!module.valid()) return;
  trace_.symbols.of_module.GrowTo(module) = {EnumUpTo(SymbolDetail::kLines, row.detail),
                                             TextAt(row.source)};
}

void SegmentReader::Add(uint64_t number, const StackRow& row) {
  const FrameIndex frame = Lookup(frames_, row.frame);
  // The frames outside a lost one are dropped with it: [truncated] is always the outermost.
  const bool is_cut = !frame.valid() || trace_.frames[frame].type() == Frame::Type::kTruncated;
  stacks_.Set(number,
              is_cut ? trace_.TruncatedStack() : trace_.stacks.Extend(StackAt(row.parent), frame));
}

void SegmentReader::Add(uint64_t number, const FieldRow& row) {
  MarkerField field = {TextAt(row.key), row.value};
  if (row.type == kTextField) field.value = TextAt(row.value);
  if (row.type == kSignedField) field.value = std::bit_cast<int64_t>(row.value);
  if (row.type == kRealField) field.value = std::bit_cast<double>(row.value);
  if (row.type == kTruthField) field.value = row.value != 0;
  fields_.Set(number, Index<MarkerField>::After(trace_.markers.fields.size()).value());
  trace_.markers.fields.push_back(field);
}

void SegmentReader::Add(uint64_t number, const SampleRow& row) {
  if (!IsPossible(row.time, row.period_ns)) return;
  samples_.Add(number, trace_.samples.size());
  trace_.samples.Add({row.time,
                      ThreadAt(row.thread),
                      StackAt(row.stack),
                      row.period_ns,
                      static_cast<uint16_t>(row.cpu),
                      {.is_idle = (row.flags & kIsIdle) != 0,
                       .has_stack = (row.flags & kHasStack) != 0,
                       .is_inferred = (row.flags & kIsInferred) != 0}});
}

void SegmentReader::Add(uint64_t number, const WaitRow& row) {
  if (!IsPossible(row.begin, row.blocked_ns, row.runnable_ns)) return;
  waits_.Add(number, trace_.waits.size());
  const TimeNs ready = row.begin + static_cast<TimeNs>(row.blocked_ns);
  trace_.waits.Add({row.begin,
                    ready,
                    ready + static_cast<TimeNs>(row.runnable_ns),
                    ThreadAt(row.thread),
                    StackAt(row.stack),
                    TextAt(row.reason),
                    Lookup(threads_, row.waker),
                    StackAt(row.waker_stack),
                    {.is_open = (row.flags & kIsOpen) != 0,
                     .woken_by_interrupt = (row.flags & kWokenByInterrupt) != 0,
                     .predates_recording = PredatesRecording(row)}});
}

void SegmentReader::Add(uint64_t /*number*/, const MarkerRow& row) {
  if (!IsPossible(row.begin, row.duration)) return;
  Marker marker = {{row.begin, row.begin + static_cast<TimeNs>(row.duration)},
                   row.is_interval != 0,
                   ThreadAt(row.thread),
                   TextAt(row.provider),
                   TextAt(row.name),
                   StackAt(row.stack)};
  if (row.field_count > 0) {
    const uint32_t* first = fields_.Find(row.first_field);
    const uint32_t* last = fields_.Find(row.first_field + row.field_count - 1);
    if (first != nullptr && last != nullptr && *last >= *first &&
        *last - *first == row.field_count - 1) {
      marker.first_field = *first;
      marker.field_count = Low32(row.field_count);
    } else {
      ++faults_;
    }
  }
  trace_.markers.rows.push_back(marker);
}

void SegmentReader::Add(uint64_t /*number*/, const CorrectionRow& row) {
  const bool is_wait = row.is_wait != 0;
  const std::optional<size_t> position = (is_wait ? waits_ : samples_).Find(row.event);
  const StackIndex stack = Lookup(stacks_, row.stack);
  if (!position) ++faults_;
  if (position && stack.valid()) {
    (is_wait ? trace_.waits.stack : trace_.samples.stack)[*position] = stack;
  }
}

uint64_t SegmentReader::Finish() {
  processes_.ForEach([&](ProcessIndex index) {
    const Process& process = trace_.processes[index];
    earlier_.processes[{process.pid, process.lifetime.begin}] = index;
  });
  threads_.ForEach([&](ThreadIndex index) {
    const Thread& thread = trace_.threads[index];
    earlier_.threads[{thread.process, thread.tid, thread.lifetime.begin}] = index;
  });
  loads_.ForEach([&](size_t index) {
    const ModuleLoad& load = trace_.module_loads[index];
    earlier_.loads[{load.module, load.process, load.base, load.lifetime.begin}] = index;
  });
  return faults_;
}

StringIndex SegmentReader::TextAt(Ref ref) {
  const StringIndex text = Lookup(texts_, ref);
  return text.valid() || ref == 0 ? text : trace_.strings.Intern("[lost]");
}

ProcessIndex SegmentReader::ProcessAt(Ref ref) {
  const ProcessIndex process = Lookup(processes_, ref);
  if (process.valid()) return process;
  if (!unknown_process_.valid()) unknown_process_ = trace_.processes.Add({});
  return unknown_process_;
}

ThreadIndex SegmentReader::ThreadAt(Ref ref) {
  const ThreadIndex thread = Lookup(threads_, ref);
  if (thread.valid()) return thread;
  if (!unknown_thread_.valid()) unknown_thread_ = trace_.threads.Add({.process = ProcessAt(0)});
  return unknown_thread_;
}

StackIndex SegmentReader::StackAt(Ref ref) {
  const StackIndex stack = Lookup(stacks_, ref);
  return stack.valid() || ref == 0 ? stack : trace_.TruncatedStack();
}

bool SegmentReader::IsPossible(TimeNs begin, uint64_t length, uint64_t more_length) {
  // Sums and differences of such times cannot overflow.
  constexpr TimeNs kFarthest = TimeNs{1} << 61;
  const bool is_possible = begin >= -kFarthest && begin <= kFarthest &&
                           length <= uint64_t{kFarthest} && more_length <= uint64_t{kFarthest};
  faults_ += is_possible ? 0 : 1;
  return is_possible;
}

}  // namespace tracelode::tlode
