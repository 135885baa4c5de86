#include "record/runtimes/node/attach/v8_frames.h"

namespace tracelode::record {
namespace {

// A twin needs a full collection, which takes 1.6 ms even in an empty Node.
constexpr TimeNs kShortestTimeToTwin = 3 * kMillisecond / 2;

}  // namespace

V8FrameNamer::V8FrameNamer(const V8Layout& layout, std::unique_ptr<ProcessMemory> memory,
                           Trace& trace, std::function<TimeNs()> now)
    : memory_(std::move(memory)),
      trace_(trace),
      now_(std::move(now)),
      heap_(layout, *memory_),
      reader_(heap_, trace) {}

void V8FrameNamer::Name(TimeNs time, const perf::WalkedStack& stack,
                        std::vector<perf::PendingStack::Entry>& entries) {
  const std::vector<perf::PendingStack::Entry> walked = stack.TakeEntries(entries);
  for (size_t depth = 0; depth < walked.size(); ++depth) {
    const unwind::WalkedFrame& frame = stack.frames[depth];
    perf::PendingStack::Entry entry = walked[depth];
    const Slots slots = SlotsOf(stack, depth);
    const bool is_generated = !entry.frame.valid();
    const V8Code* code = is_generated ? MachineCodeAt(time, frame.instruction(), slots)
                                      : BytecodeOf(time, frame, slots);
    if (code == nullptr) {
      // As an address it counts as unnamed. The interpreter's own name would hide the gap.
      if (interpreter_returns_.contains(frame.address)) entry.frame = {};
      entries.push_back(entry);
      continue;
    }
    // A bytecode's handler has no frame of its own.
    if (!is_generated && !frame.is_return_address) entries.push_back(entry);
    frames_.clear();
    code->AppendFrames(frame.instruction(), trace_, frames_);
    for (const FrameIndex named : frames_) entries.push_back({.frame = named});
  }
}

V8FrameNamer::Slots V8FrameNamer::SlotsOf(const perf::WalkedStack& stack, size_t depth) {
  const auto below = [&](uint64_t distance) { return Tagged{stack.Local(depth, distance)}; };
  return {.context_or_type = below(8), .closure = below(16), .bytecode = below(32)};
}

const V8Code* V8FrameNamer::MachineCodeAt(TimeNs time, uint64_t instruction, const Slots& slots) {
  constexpr int kPageBits = 12;
  constexpr TimeNs kLifeOfForeignPage = 100 * kMillisecond;
  if (!names_machine_code_ || slots.context_or_type.word == uint64_t{heap_.layout().wasm_frame_type}
                                                                << 1)
    return nullptr;
  Known* known = Recall(machine_code_, instruction, time);
  if (known != nullptr && !known->code.function.index.valid()) return nullptr;
  const bool needs_closure = known != nullptr && known->code.tier == Tier::kBaseline;
  if (needs_closure ? Confirm(known, time, slots.closure) : IsVouchedFor(known, time))
    return &known->code;

  const auto foreign = foreign_pages_.find(instruction >> kPageBits);
  if (!slots.closure.is_object() && foreign != foreign_pages_.end() &&
      time < foreign->second + kLifeOfForeignPage)
    return nullptr;
  if (known == nullptr || needs_closure) {
    const TimeNs read_at = now_();
    const Tagged stream = reader_.FindInstructionStream(instruction);
    if (!stream.is_object() && !slots.closure.is_object()) {
      foreign_pages_[instruction >> kPageBits] = time;
      return nullptr;
    }
    std::optional<V8Code> code = reader_.ReadMachineCode(stream, slots.closure);
    if (code && code->addresses.Contains(instruction))
      known = Remember(machine_code_, std::move(*code), read_at);
  }
  if (known != nullptr && !known->code.function.index.valid()) return nullptr;
  if (Confirm(known, time, slots.closure) || IsVouchedFor(known, time)) return &known->code;
  return MovedCode(machine_code_, instruction, time, slots.closure);
}

// Other builtins leave stale words where an interpreted frame has its bytecode. So only the closure
// can tell that a frame is the interpreter's, until the place that it returns to is known.
const V8Code* V8FrameNamer::BytecodeOf(TimeNs time, const unwind::WalkedFrame& frame,
                                       const Slots& slots) {
  if (!slots.context_or_type.is_object() || !slots.closure.is_object() ||
      !slots.bytecode.is_object())
    return nullptr;
  Known* known = Recall(bytecode_, slots.bytecode.address(), time);
  if (!Confirm(known, time, slots.closure)) {
    const TimeNs read_at = now_();
    if (std::optional<V8Code> code = reader_.ReadBytecode(slots.bytecode, slots.closure)) {
      known = Remember(bytecode_, std::move(*code), read_at);
      if (frame.is_return_address) interpreter_returns_.insert(frame.address);
      if (!Confirm(known, time, slots.closure)) {
        latest_miss_ = time;
        return nullptr;
      }
    } else if (!interpreter_returns_.contains(frame.address)) {
      return nullptr;
    } else if (!IsVouchedFor(known, time)) {
      return MovedCode(bytecode_, slots.bytecode.address(), time, slots.closure);
    }
  }
  if (frame.is_return_address) interpreter_returns_.insert(frame.address);
  return &known->code;
}

// Code that was there just before the sample, and that the collector has moved since.
const V8Code* V8FrameNamer::MovedCode(KnownByAddress& known, uint64_t address, TimeNs time,
                                      Tagged closure) {
  constexpr TimeNs kLongestGap = 30 * kMillisecond;
  Known* last = Containing(known, address);
  if (last != nullptr && last->seen.end < time &&
      time - last->seen.end < (MayHaveTwins(last->code) ? kShortestTimeToTwin : kLongestGap) &&
      closure.is_object() && (closure == last->closure || Confirm(last, time, closure)))
    return &last->code;
  latest_miss_ = time;
  return nullptr;
}

V8FrameNamer::Known* V8FrameNamer::Containing(KnownByAddress& known, uint64_t address) {
  auto after = known.upper_bound(address);
  if (after == known.begin()) return nullptr;
  Known& entry = (--after)->second;
  return entry.code.addresses.Contains(address) ? &entry : nullptr;
}

// What is at the address, if it is known and has stayed there until after `time`.
V8FrameNamer::Known* V8FrameNamer::Recall(KnownByAddress& known, uint64_t address, TimeNs time) {
  Known* entry = Containing(known, address);
  if (entry == nullptr || time <= entry->seen.end) return entry;
  const TimeNs read_at = now_();
  if (!entry->code.fingerprint.IsUnchangedIn(heap_.memory())) return nullptr;
  entry->seen.end = read_at;
  return entry;
}

V8FrameNamer::Known* V8FrameNamer::Remember(KnownByAddress& known, V8Code code, TimeNs read_at) {
  constexpr size_t kMostKnown = 32'768;
  if (known.size() >= kMostKnown) known.clear();
  const TimeNs now = now_();
  Known fresh = {.code = std::move(code), .first_read_at = now, .seen = {now, read_at}};
  const AddressRange addresses = fresh.code.addresses;
  auto first = known.lower_bound(addresses.begin);
  if (first != known.begin() && std::prev(first)->second.code.addresses.end > addresses.begin)
    --first;
  if (first != known.end() && first->second.code.addresses == addresses) {
    const Known& earlier = first->second;
    if (earlier.code.function.index == fresh.code.function.index) {
      // A collection has moved only the objects around it.
      fresh.first_read_at = earlier.first_read_at;
      fresh.seen.begin = earlier.seen.begin;
      fresh.confirmed = earlier.confirmed;
    } else if (earlier.code.function.script != fresh.code.function.script) {
      has_seen_twins_ = true;
    }
  }
  known.erase(first, known.lower_bound(addresses.end));
  return &known.emplace(addresses.begin, std::move(fresh)).first->second;
}

// Whether the closure of a frame that was sampled at `time` leads to the code's function.
bool V8FrameNamer::Confirm(Known* known, TimeNs time, Tagged closure) {
  if (known == nullptr || !closure.is_object() || !known->code.shared_info.is_object())
    return false;
  if (MayHaveTwins(known->code) && known->first_read_at - time > kShortestTimeToTwin) return false;
  if (closure != known->closure || time > known->closure_read_at) {
    const TimeNs read_at = now_();
    if (heap_.Field(closure, heap_.layout().function_shared_info) != known->code.shared_info)
      return false;
    known->closure = closure;
    known->closure_read_at = read_at;
  }
  known->seen.begin = std::min(known->seen.begin, time);
  known->confirmed = {known->confirmed ? known->confirmed->begin : time, time};
  return true;
}

// The scripts of eval() and Function() have no name. Others have twins less often, as under vm.
bool V8FrameNamer::MayHaveTwins(const V8Code& code) const {
  return has_seen_twins_ || (code.function.script && code.function.script->url.empty());
}

// Optimised code has a serial number in its fingerprint. Bytecode and baseline code do not lead to
// their function, whose dead object can stay readable while a twin takes their place. So they are
// trusted only for as long again as they are known to have lived. That says nothing of code that
// may have twins, whose thread may only have been waiting for a CPU.
bool V8FrameNamer::IsVouchedFor(const Known* known, TimeNs time) const {
  if (known == nullptr || time < known->seen.begin) return false;
  const Tier tier = known->code.tier;
  if (tier != Tier::kInterpreter && tier != Tier::kBaseline) return true;
  const std::optional<TimeRange>& life = known->confirmed;
  if (!life) return false;
  const TimeNs lived = MayHaveTwins(known->code) ? 0 : life->end - life->begin;
  return time - life->end <= std::max(lived, kShortestTimeToTwin);
}

}  // namespace tracelode::record
