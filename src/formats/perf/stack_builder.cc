#include "formats/perf/stack_builder.h"

#include <algorithm>
#include <bit>

namespace tracelode::perf {
namespace {

using unwind::FrameRule;
using unwind::WalkedFrame;

uint64_t LinkedAddress(const CodeMapping& mapping, uint64_t address) {
  return address - mapping.base + mapping.binary->elf->base_address();
}

class ProcessCode : public unwind::CodeSpace {
 public:
  ProcessCode(ProcessState& process, const MemoryReader& read_memory)
      : process_(process), read_memory_(read_memory) {}

  bool HasCodeAt(uint64_t address) override { return process_.space.Find(address) != nullptr; }

  const FrameRule* RuleAt(const WalkedFrame& frame) override {
    static constexpr FrameRule kNotAtHand = {.kind = FrameRule::Kind::kUnsupported};
    const CodeMapping* mapping = process_.space.Find(frame.instruction());
    if (mapping == nullptr) return nullptr;
    if (mapping->binary == nullptr) return RuleOfGeneratedCode(frame);
    Binary& binary = *mapping->binary;
    if (!binary.rules) return &kNotAtHand;
    unwind::RuleIndex& rule =
        binary.KnownAt(frame.address - mapping->base, frame.is_return_address).rule;
    if (!rule.valid()) rule = binary.rules->Find(LinkedAddress(*mapping, frame.instruction()));
    return &(*binary.rules)[rule];
  }

  const FrameRule* RuleOutsideFrameAt(uint64_t address) override {
    auto [known, is_new] = process_.rules_outside_frames.try_emplace(address);
    if (is_new) {
      known.value() = unwind::RuleOutsideFrame(
          address, [&](uint64_t at, std::span<uint8_t> buffer) { return ReadCode(at, buffer); });
    }
    return known->second ? &*known->second : nullptr;
  }

 private:
  const FrameRule* RuleOfGeneratedCode(const WalkedFrame& frame) {
    static constexpr FrameRule kUndescribed = {.kind = FrameRule::Kind::kUndescribed};
    const FrameRule* rule = process_.generated_rules.Find(frame.instruction());
    // A live jitdump's rules wait in its buffer, but the code itself can be read.
    if (rule == nullptr && process_.has_trampolines && frame.is_return_address)
      rule = RuleOutsideFrameAt(frame.address);
    return rule != nullptr ? rule : &kUndescribed;
  }

  Bytes ReadCode(uint64_t address, std::span<uint8_t> buffer) const {
    const CodeMapping* mapping = process_.space.Find(address);
    if (mapping == nullptr) return {};
    if (mapping->binary == nullptr) {
      return read_memory_ ? read_memory_(process_.pid, address, buffer) : Bytes();
    }
    const std::optional<ElfFile>& elf = mapping->binary->elf;
    const auto offset = elf ? elf->FileOffsetOf(LinkedAddress(*mapping, address)) : std::nullopt;
    return offset ? elf->source().ReadInto(*offset, buffer) : Bytes();
  }

  ProcessState& process_;
  const MemoryReader& read_memory_;
};

unwind::Registers RegistersOf(const EventLayout& layout, const SampleRecord& sample) {
  unwind::Registers registers;
  for (uint8_t number = 0; number < unwind::kRegisterCount; ++number) {
    const uint64_t bit = uint64_t{1} << unwind::kPerfRegisters[number];
    if ((layout.register_mask() & bit) == 0) continue;
    const size_t position = std::popcount(layout.register_mask() & (bit - 1));
    registers.Set(number, LoadOrZero<uint64_t>(sample.registers, position * sizeof(uint64_t)));
  }
  return registers;
}

bool IsInCLibrary(const ProcessState& process, const WalkedFrame& frame) {
  const CodeMapping* mapping = process.space.Find(frame.instruction());
  return mapping != nullptr && mapping->binary != nullptr && mapping->binary->is_c_library;
}

// A wrapper between a caller and the C library is no part of the program. Where the probe is at
// work itself, it is innermost or has several frames, and stays to show its cost.
void RemoveProbeWrappers(const ProcessState& process, std::vector<WalkedFrame>& frames,
                         std::vector<uint64_t>& frame_pointers) {
  const auto is_in_probe = [&](size_t depth) {
    const CodeMapping* mapping =
        depth < frames.size() ? process.space.Find(frames[depth].instruction()) : nullptr;
    return mapping != nullptr && mapping->binary != nullptr && mapping->binary->is_call_probe;
  };
  for (size_t depth = 1; depth < frames.size(); ++depth) {
    if (!is_in_probe(depth) || is_in_probe(depth - 1) || is_in_probe(depth + 1)) continue;
    frames.erase(frames.begin() + static_cast<ptrdiff_t>(depth));
    if (depth < frame_pointers.size())
      frame_pointers.erase(frame_pointers.begin() + static_cast<ptrdiff_t>(depth));
  }
}

// The C library calls a thread's first function from code that runs once in each thread, and keeps
// no frame pointer there. So a chain ends in that code, and its callers are always the same.
void LearnThreadStart(const std::vector<WalkedFrame>& whole, ProcessState& process) {
  constexpr size_t kMostKnown = 4;
  if (whole.size() < 4 || process.thread_starts.size() == kMostKnown) return;
  const auto outer = [&](size_t depth) { return whole[whole.size() - 1 - depth]; };
  if (!IsInCLibrary(process, outer(1))) return;
  // A main thread begins in its program, and passes through one function more.
  const bool is_longer = !IsInCLibrary(process, outer(0)) && IsInCLibrary(process, outer(2));
  const auto first = whole.end() - (is_longer ? 3 : 2);
  for (const std::vector<WalkedFrame>& known : process.thread_starts) {
    if (known.front() == *first) return;
  }
  process.thread_starts.emplace_back(first, whole.end());
}

bool AddThreadStart(const ProcessState& process, std::vector<WalkedFrame>& frames) {
  for (const std::vector<WalkedFrame>& start : process.thread_starts) {
    if (start.front() != frames.back()) continue;
    frames.insert(frames.end(), start.begin() + 1, start.end());
    return true;
  }
  return false;
}

}  // namespace

std::shared_ptr<PendingStack> StackBuilder::FromSample(TimeNs time, ProcessState& process,
                                                       const EventLayout& layout,
                                                       const SampleRecord& sample) {
  // Generated code changes without notice.
  constexpr TimeNs kLifeOfRules = 1'000'000'000;
  if (time - process.rules_since > kLifeOfRules) {
    process.rules_outside_frames.clear();
    process.rules_since = time;
  }
  SplitChain(sample);
  frames_.clear();
  const bool can_walk = !sample.registers.empty() && !sample.stack.empty() && !sample.is_32_bit &&
                        !layout.is_foreign();
  if (can_walk) {
    return Finish(time, process,
                  Walk(process, {RegistersOf(layout, sample), sample.stack, user_chain_}));
  }
  // A deferred chain that never came leaves a user thread with no frames of its own.
  const bool lacks_user_part =
      layout.defers_chains() && user_chain_.empty() && sample.HasUserContext();
  const bool is_whole = TakeChain(process, layout) && !lacks_user_part;
  return Finish(time, process, is_whole || (sample.chain.empty() && sample.calls.empty()));
}

std::shared_ptr<PendingStack> StackBuilder::FromSnapshot(TimeNs time, ProcessState& process,
                                                         const unwind::ThreadSnapshot& thread) {
  kernel_chain_.clear();
  frames_.clear();
  return Finish(time, process, Walk(process, thread));
}

std::shared_ptr<PendingStack> StackBuilder::FromCall(TimeNs time, ProcessState& process,
                                                     const EventLayout& layout,
                                                     const SampleRecord& sample) {
  std::shared_ptr<PendingStack> stack = FromSample(time, process, layout, sample);
  const bool has_wrapper =
      frames_.size() > 1 && !sample.stack.empty() && IsInCLibrary(process, frames_.front());
  stack->entries.erase(stack->entries.begin(),
                       stack->entries.begin() +
                           static_cast<ptrdiff_t>(kernel_chain_.size() + (has_wrapper ? 1 : 0)));
  return stack;
}

std::shared_ptr<PendingStack> StackBuilder::FromKernelPart(TimeNs time, ProcessState& process,
                                                           const SampleRecord& sample) {
  SplitChain(sample);
  frames_.clear();
  return Finish(time, process, /*is_whole=*/true);
}

std::shared_ptr<PendingStack> StackBuilder::FromReturnAddresses(TimeNs time, ProcessState& process,
                                                                std::span<const uint64_t> addresses,
                                                                bool is_whole, uint64_t callee) {
  kernel_chain_.clear();
  frames_.clear();
  if (callee != 0) frames_.push_back({callee, false});
  ProcessCode code(process, read_memory_);
  for (const uint64_t address : addresses) {
    const WalkedFrame frame = {address, true};
    const FrameRule* rule = code.RuleAt(frame);
    if (rule == nullptr) return Finish(time, process, /*is_whole=*/false);
    frames_.push_back(frame);
    if (rule->kind == FrameRule::Kind::kOutermost) return Finish(time, process, /*is_whole=*/true);
  }
  return Finish(time, process, is_whole);
}

void StackBuilder::SplitChain(const SampleRecord& sample) {
  kernel_chain_.clear();
  user_chain_.clear();
  std::vector<uint64_t>* part = nullptr;  // Guests and hypervisors have none.
  for (ByteReader chain(sample.chain); !chain.empty();) {
    const uint64_t entry = chain.U64();
    if (entry >= kFirstChainMark) {
      part = entry == kKernelChainMark ? &kernel_chain_
             : entry == kUserChainMark ? &user_chain_
                                       : nullptr;
    } else if (part != nullptr) {
      part->push_back(entry);
    }
  }
  std::vector<uint64_t>& innermost = sample.is_in_kernel ? kernel_chain_ : user_chain_;
  if (innermost.empty()) innermost.push_back(sample.address);
  if (sample.calls.empty()) return;

  // The processor's record has each call's own address, and a chain the one that it returns to.
  constexpr size_t kBranchSize = 24;
  if (user_chain_.empty())
    user_chain_.push_back(LoadOrZero<uint64_t>(sample.calls, sizeof(uint64_t)));
  user_chain_.resize(1);
  for (size_t branch = 0; branch < sample.calls.size(); branch += kBranchSize)
    user_chain_.push_back(LoadOrZero<uint64_t>(sample.calls, branch) + 1);
}

bool StackBuilder::Walk(ProcessState& process, const unwind::ThreadSnapshot& thread) {
  ProcessCode code(process, read_memory_);
  const bool is_whole =
      unwind::WalkStack(thread, code, frames_, process.frame_namer ? &frame_pointers_ : nullptr);
  copy_start_ = thread.registers.Get(unwind::kStackPointer).value_or(0);
  copy_ = thread.stack;
  if (!is_whole) return AddThreadStart(process, frames_);
  LearnThreadStart(frames_, process);
  return true;
}

bool StackBuilder::TakeChain(ProcessState& process, const EventLayout& layout) {
  ProcessCode code(process, read_memory_);
  for (const uint64_t address : user_chain_) {
    const WalkedFrame frame = {address, !frames_.empty()};
    // Beyond code without a frame pointer, a chain holds stray words.
    if (frame.is_return_address && !code.HasCodeAt(frame.instruction())) break;
    frames_.push_back(frame);
  }
  if (frames_.empty()) return true;  // A thread of the kernel.
  if (frames_.size() + kernel_chain_.size() >= layout.longest_chain()) return false;
  const FrameRule* rule = code.RuleAt(frames_.back());
  if (rule != nullptr && rule->kind == FrameRule::Kind::kOutermost) return true;
  // The start of a thread is as far as a chain can get. Without the file, it cannot be told.
  if (frames_.size() < 2 || !IsInCLibrary(process, frames_.back())) return false;
  const CodeMapping& mapping = *process.space.Find(frames_.back().instruction());
  const std::vector<AddressRange>& starts = mapping.binary->thread_starts;
  return !mapping.binary->elf ||
         std::any_of(starts.begin(), starts.end(), [&](const AddressRange& range) {
           return range.Contains(frames_.back().address - mapping.base);
         });
}

FrameIndex StackBuilder::FrameIn(const CodeMapping& mapping, const WalkedFrame& frame) {
  const uint64_t offset = frame.address - mapping.base;
  const Frame native = Frame::Native(mapping.module, offset, frame.is_return_address);
  if (mapping.binary == nullptr) return trace_.frames.Intern(native);
  FrameIndex& known = mapping.binary->KnownAt(offset, frame.is_return_address).frame;
  if (!known.valid()) {
    known = trace_.frames.Intern(native);
    mapping.binary->is_missed = !mapping.binary->elf;
  }
  return known;
}

std::shared_ptr<PendingStack> StackBuilder::Finish(TimeNs time, ProcessState& process,
                                                   bool is_whole) {
  auto stack =
      std::make_shared<PendingStack>(PendingStack{.time = time, .is_truncated = !is_whole});
  if (process.generates_code || !process.jit_names->empty()) stack->jit_names = process.jit_names;
  stack->entries.reserve(kernel_chain_.size() + frames_.size());
  const auto add = [&](const CodeMappings& space, const WalkedFrame& frame) {
    PendingStack::Entry entry = {frame.address, {}, frame.is_return_address, &space == &kernel_};
    const CodeMapping* mapping = space.Find(frame.instruction());
    if (mapping != nullptr && mapping->module.valid()) entry.frame = FrameIn(*mapping, frame);
    process.has_run_generated_code |= mapping != nullptr && !mapping->module.valid();
    stack->entries.push_back(entry);
  };
  for (const uint64_t address : kernel_chain_) add(kernel_, {address, !stack->entries.empty()});
  if (process.has_call_probe) RemoveProbeWrappers(process, frames_, frame_pointers_);
  for (const WalkedFrame& frame : frames_) add(process.space, frame);
  if (process.frame_namer) {
    process.frame_namer->Name(time, {frames_, frame_pointers_, copy_start_, copy_}, stack->entries);
  }
  frame_pointers_.clear();
  return stack;
}

}  // namespace tracelode::perf
