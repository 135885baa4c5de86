// The reporting functions, which write messages to the channel's ring.

#include "instrument/linux/events.h"

#include "instrument/linux/channel.h"
#include "instrument/packer.h"

namespace tracelode::instrument {
namespace {

using probe::MessageType;

struct Reporter {
  uint64_t session = 0;  // That the rest was set for.
  uint32_t tid = 0;
  uint64_t budget = 0;  // A smaller block is not sampled, and comes off it.
  probe::SampleGaps gaps;
  probe::OwnStack stack = {.skips_own_module = false};
};

constinit thread_local Reporter reporter;

[[gnu::noinline]] bool JoinSession(uint64_t session) {
  if (session == 0 || channel.ring.is_closed()) {
    // Nobody else would turn the macros of a forked child off.
    if (!channel.has_listener) SetEnabledBits(0);
    return false;
  }
  reporter.session = session;
  reporter.tid = static_cast<uint32_t>(probe::SystemCall(SYS_gettid));
  reporter.gaps.Seed(probe::MonotonicTime() ^ uint64_t{reporter.tid} << 40);
  reporter.budget = reporter.gaps.Next(channel.heap_interval);
  return true;
}

bool IsReporting(unsigned what) {
  if (!TRACELODE_IS_ON(what)) return false;
  const uint64_t session = channel.session.load(std::memory_order_acquire);
  return (session != 0 && session == reporter.session && !channel.ring.is_closed()) ||
         JoinSession(session);
}

// Room for the largest message, in whole slots.
class Message : public Packer<kMarkerBytes + 2 * probe::kSlotBytes> {
 public:
  explicit Message(MessageType type) {
    Add(probe::MonotonicTime());
    Add(static_cast<uint32_t>(type));
  }

  void Send() {
    const auto content_size = static_cast<uint16_t>(size() - probe::kMessageOffset);
    std::memcpy(data() + probe::kMessageOffset - sizeof(content_size), &content_size,
                sizeof(content_size));
    // The stack's old bytes are nobody's business.
    std::memset(data() + size(), 0, probe::kSlotBytes);
    const size_t count = probe::SlotsOfMessage(content_size);
    const uint64_t position = channel.ring.Reserve(count);
    if (position == probe::RingWriter::kNoRoom) return;
    // The first comes last, so that the recorder finds all or nothing.
    for (size_t i = count; i-- > 0;) {
      decltype(probe::Slot::words) words;
      std::memcpy(words.data(), data() + i * probe::kSlotBytes, probe::kSlotBytes);
      channel.ring.Fill(position + i, i == 0 ? probe::SlotKind::kMessage : probe::SlotKind::kMore,
                        reporter.tid, words);
    }
  }
};

void ReportCode(MessageType type, const tracelode_code& code) {
  if (!IsReporting(TRACELODE_CODE)) return;
  Message message(type);
  message.Add(probe::CodeMessage{reinterpret_cast<uint64_t>(code.start), code.size, code.line,
                                 code.column, code.kind, code.tier});
  message.Text(code.name);
  message.Text(code.source != nullptr ? code.source->url : nullptr);
  message.Send();
}

// Not inlined, so that calls which are not sampled need no room for a message.
[[gnu::noinline]] void ReportHeap(MessageType type, const tracelode_heap& heap,
                                  const void* block = nullptr, size_t size = 0,
                                  uint64_t stack_key = 0) {
  const uint64_t interval =
      heap.sample_interval != 0 ? heap.sample_interval : channel.heap_interval.load();
  const bool is_in_malloc = heap.parent != nullptr && heap.parent == &tracelode_malloc_heap;
  Message message(type);
  message.Add(probe::HeapMessage{reinterpret_cast<uint64_t>(&heap),
                                 is_in_malloc ? 0 : reinterpret_cast<uint64_t>(heap.parent),
                                 interval, reinterpret_cast<uint64_t>(block), size, stack_key});
  message.Text(heap.name);
  message.Text(heap.parent != nullptr ? heap.parent->name : nullptr);
  message.Send();
}

bool IsSampledHere(const tracelode_heap& heap) {
  return heap.sample_interval == 0 && channel.heap_interval.load(std::memory_order_relaxed) != 0;
}

// A pool and the first block in it have one address.
uint64_t KeyOf(const tracelode_heap& heap, const void* block) {
  return reinterpret_cast<uint64_t>(block) ^ MixBits(reinterpret_cast<uint64_t>(&heap));
}

void ReportAllocation(const tracelode_heap& heap, const void* block, size_t size,
                      const probe::CallSite& caller) {
  if (block == nullptr || !IsReporting(TRACELODE_HEAPS)) return;
  if (IsSampledHere(heap)) {
    if (size < reporter.budget) {
      reporter.budget -= size;
      return;
    }
    reporter.budget = reporter.gaps.Next(channel.heap_interval);
    channel.sampled.Add(KeyOf(heap, block));
  }
  const std::optional<uint64_t> stack = channel.stacks.Send(caller, reporter.stack, channel.ring);
  if (stack) ReportHeap(MessageType::kAllocate, heap, block, size, *stack);
}

}  // namespace

void ReportTurnedOn() {
  if (IsReporting(~0U)) Message(MessageType::kTurnedOn).Send();
}

// Each piece of code carries its source's URL.
extern "C" void tracelode_source_load(const tracelode_source* /*source*/) {}
extern "C" void tracelode_source_unload(const tracelode_source* /*source*/) {}
extern "C" void tracelode_list_source(const tracelode_source* /*source*/) {}

extern "C" void tracelode_code_load(const tracelode_code* code) {
  ReportCode(MessageType::kCodeLoad, *code);
}

extern "C" void tracelode_code_unload(const tracelode_code* code) {
  ReportCode(MessageType::kCodeUnload, *code);
}

extern "C" void tracelode_list_code(const tracelode_code* code) {
  ReportCode(MessageType::kCodeListed, *code);
}

extern "C" [[gnu::noinline]] void tracelode_heap_allocate(const tracelode_heap* heap,
                                                          const void* block, size_t size) {
  ReportAllocation(*heap, block, size, probe::Caller());
}

extern "C" [[gnu::noinline]] void tracelode_heap_resize(const tracelode_heap* heap,
                                                        const void* old_block, const void* block,
                                                        size_t size) {
  const probe::CallSite caller = probe::Caller();
  tracelode_heap_free(heap, old_block);
  ReportAllocation(*heap, block, size, caller);
}

extern "C" void tracelode_heap_free(const tracelode_heap* heap, const void* block) {
  if (block == nullptr || !IsReporting(TRACELODE_HEAPS)) return;
  if (IsSampledHere(*heap) && !channel.sampled.Remove(KeyOf(*heap, block))) return;
  ReportHeap(MessageType::kFree, *heap, block);
}

extern "C" void tracelode_heap_reset(const tracelode_heap* heap) {
  if (IsReporting(TRACELODE_HEAPS)) ReportHeap(MessageType::kReset, *heap);
}

extern "C" void tracelode_heap_add_pool(const tracelode_heap* heap, const void* parent_block) {
  if (IsReporting(TRACELODE_HEAPS)) ReportHeap(MessageType::kPool, *heap, parent_block);
}

extern "C" [[gnu::flatten]] void tracelode_marker(tracelode_phase phase, const char* name,
                                                  uint64_t track, const tracelode_field* fields,
                                                  size_t field_count) {
  if (!IsReporting(TRACELODE_MARKERS)) return;
  Message message(phase == TRACELODE_PHASE_BEGIN ? MessageType::kBegin
                  : phase == TRACELODE_PHASE_END ? MessageType::kEnd
                                                 : MessageType::kInstant);
  if (phase == TRACELODE_PHASE_BEGIN || phase == TRACELODE_PHASE_END) message.Add(track);
  message.Text(name);
  ForEachFittingField(fields, field_count, [&](const tracelode_field& field) {
    message.Add(static_cast<uint8_t>(field.type));
    message.Text(field.key);
    message.ValueOf(field);
  });
  message.Send();
}

extern "C" [[gnu::flatten]] void tracelode_counter(const char* name, int64_t value, int is_bytes) {
  if (!IsReporting(TRACELODE_COUNTERS)) return;
  Message message(is_bytes != 0 ? MessageType::kByteCount : MessageType::kCount);
  message.Add(value);
  message.Text(name);
  message.Send();
}

}  // namespace tracelode::instrument
