#include "formats/etl/importers/stack_joiner.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/containers/hash.h"
#include "base/containers/search.h"
#include "base/os/parallel.h"

namespace tracelode::etl {
namespace {

// ETW logs a cached stack when the cache drops it, so a use means the key's next definition.
class KeyDefinitions {
 public:
  explicit KeyDefinitions(std::span<const DecodedBuffer> buffers) {
    for (const DecodedBuffer& buffer : buffers) {
      for (const KeyDefinition& definition : buffer.key_definitions) {
        by_key_[definition.key].push_back(definition);
      }
    }
    for (auto entry = by_key_.begin(); entry != by_key_.end(); ++entry) {
      std::sort(entry.value().begin(), entry.value().end(),
                [](const KeyDefinition& a, const KeyDefinition& b) {
                  return a.position.Key() < b.position.Key();
                });
    }
  }

  RawStackIndex StackFor(const KeyUse& use) const {
    const auto found = by_key_.find(use.key);
    if (found == by_key_.end()) return {};
    const std::vector<KeyDefinition>& definitions = found->second;
    const auto next = std::partition_point(definitions.begin(), definitions.end(),
                                           [&](const KeyDefinition& definition) {
                                             return definition.position.Key() < use.position.Key();
                                           });
    return next == definitions.end() ? RawStackIndex() : next->stack;
  }

 private:
  HashMap<uint64_t, std::vector<KeyDefinition>> by_key_;
};

std::vector<std::span<const StackPart>> ResolveKeysAndSort(std::span<const DecodedBuffer> buffers) {
  const KeyDefinitions definitions(buffers);
  std::vector<std::span<const StackPart>> runs(buffers.size());
  ParallelFor(buffers.size(), [&](size_t index) {
    const std::span<StackPart> parts = buffers[index].parts;
    for (const KeyUse& use : buffers[index].key_uses) {
      parts[use.part].stack = definitions.StackFor(use);
    }
    SortBy(parts, &StackPart::owner_time);
    runs[index] = parts;
  });
  return runs;
}

// Every CPU has an idle thread, and all of them have tid 0. Kernel parts sort first, as logged.
auto OwnerKey(uint32_t tid, uint16_t cpu, bool is_kernel) {
  return std::tuple(tid, tid == 0 ? cpu : 0, !is_kernel);
}

auto OwnerKey(const StackPart& part) {
  return OwnerKey(part.tid, part.cpu, part.is_kernel);
}

}  // namespace

StackJoiner::StackJoiner(std::span<const DecodedBuffer> buffers, const RawStackPool& raw_stacks,
                         uint64_t kernel_start, bool records_were_lost)
    : raw_stacks_(raw_stacks),
      kernel_start_(kernel_start),
      records_were_lost_(records_were_lost),
      parts_(ResolveKeysAndSort(buffers)) {}

void StackJoiner::Join(CpuEvent& event) {
  if (event.time != group_time_) LoadGroup(event.time);
  if (group_.empty()) return;
  // Under a perfinfo header, only its stack says who logged it.
  const bool is_vm = event.kind == CpuEvent::Kind::kVm;
  if (event.tid == kNoId && (is_vm || event.kind == CpuEvent::Kind::kOperation)) {
    const uint32_t pid = is_vm ? event.vm_payload().pid : event.pid;
    const auto own = std::find_if(group_.begin(), group_.end(),
                                  [&](const StackPart& part) { return part.pid == pid; });
    if (own != group_.end()) event.tid = own->tid;
  }
  if (!event.kernel_stack.valid()) JoinPart(event, /*is_kernel=*/true);
  if (!event.user_stack.valid()) JoinPart(event, /*is_kernel=*/false);
}

void StackJoiner::LoadGroup(TimeNs time) {
  group_time_ = time;
  group_.clear();
  // Parts that are passed over belong to events that the reader does not use.
  for (; !parts_.empty() && parts_.front().owner_time <= time; parts_.Pop()) {
    const StackPart& part = parts_.front();
    if (part.owner_time == time) group_.push_back(part);
    if (part.is_kernel || part.logged_time <= time || !part.stack.valid()) continue;
    // Each session has its own pending walk, and they all find the same stack.
    StackPart& pending = pending_walks_[part.tid];
    if (!pending.stack.valid() || pending.logged_time < part.logged_time) pending = part;
  }
  SortBy(group_, [](const StackPart& part) { return OwnerKey(part); });
}

void StackJoiner::JoinPart(CpuEvent& event, bool is_kernel) {
  const auto wanted = OwnerKey(event.tid, event.cpu, is_kernel);
  const auto part = std::partition_point(group_.begin(), group_.end(), [&](const StackPart& other) {
    return OwnerKey(other) < wanted;
  });
  if (part == group_.end() || OwnerKey(*part) != wanted) return;

  event.pid = part->pid;
  if (part->stack.valid() && !ContradictsSample(event, *part)) {
    if (is_kernel) {
      event.kernel_stack = part->stack;
    } else {
      event.user_stack = part->stack;
    }
  } else {
    ++undefined_keys_;
    if (!is_kernel) event.lost_user_stack = true;
  }
}

void StackJoiner::FindUserFrames(CpuEvent& event) {
  if (event.lost_user_stack || event.in_interrupt) return;
  // Where a thread may fault, as in VirtualAlloc, one record has the frames of both modes.
  if (raw_stacks_[event.kernel_stack].outermost() < kernel_start_) {
    event.user_stack = std::exchange(event.kernel_stack, {});
    return;
  }
  const auto pending = pending_walks_.find(event.tid);
  if (pending != pending_walks_.end() && event.time <= pending->second.logged_time)
    event.user_stack = pending->second.stack;
}

// A sample's innermost part starts at the sampled address, with rare exceptions. If definitions
// may be missing, one that does not is more likely another stack's.
bool StackJoiner::ContradictsSample(const CpuEvent& event, const StackPart& part) const {
  if (!records_were_lost_ || !part.is_keyed || event.kind != CpuEvent::Kind::kSample) return false;
  const bool is_innermost = part.is_kernel || !event.kernel_stack.valid();
  return is_innermost && raw_stacks_[part.stack].innermost() != event.subject;
}

}  // namespace tracelode::etl
