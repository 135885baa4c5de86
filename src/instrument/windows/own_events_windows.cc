// Heaps, markers and counters, as TraceLogging events. docs/guides/instrumenting.md has their form.

#include "instrument/packer.h"
#include "instrument/windows/providers_windows.h"

#ifdef _MSC_VER
#include <intrin.h>
#define TRACELODE_CALLER _ReturnAddress()
#define TRACELODE_NOINLINE __declspec(noinline)
#else
#define TRACELODE_CALLER __builtin_return_address(0)
#define TRACELODE_NOINLINE __attribute__((noinline))
#endif

namespace tracelode::instrument {
namespace {

enum class Opcode : UCHAR {
  kInfo,
  kStart,
  kStop,
  kAllocate = 20,
  kFree,
  kReset,
  kPool,
  kCounter,
};

enum class FieldType : uint8_t {
  kText = 2,
  kInt64 = 9,
  kUint64 = 10,
  kDouble = 12,
  kBool32 = 13,
  kHex64 = 21,
};

// An event's schema and values, which grow together.
template <size_t kSchemaBytes, size_t kValueBytes>
class LoggedEvent {
 public:
  explicit LoggedEvent(const char* name) {
    schema_.Add(uint16_t{0});  // The size.
    schema_.Add(uint8_t{0});   // No tags.
    schema_.Text(name);
  }

  // Its value must be added next.
  Packer<kValueBytes>& Field(const char* name, FieldType type) {
    constexpr uint8_t kHasPresentation = 0x80;
    constexpr uint8_t kAsUtf8 = 35;
    const bool is_text = type == FieldType::kText;
    schema_.Text(name);
    schema_.Add(
        static_cast<uint8_t>(static_cast<uint8_t>(type) | (is_text ? kHasPresentation : 0)));
    if (is_text) schema_.Add(kAsUtf8);
    return values_;
  }

  void Write(Opcode opcode, UCHAR level, uint64_t keyword, const GUID* activity = nullptr) {
    constexpr UCHAR kTraceLoggingChannel = 11;
    const auto size = static_cast<uint16_t>(schema_.size());
    std::memcpy(schema_.data(), &size, sizeof(size));
    WriteEvent(Provider::kOwn,
               {0, 0, kTraceLoggingChannel, level, static_cast<UCHAR>(opcode), 0, keyword},
               {DataOf(kOwnTraits, sizeof(kOwnTraits), DataType::kTraits),
                DataOf(schema_.data(), schema_.size(), DataType::kSchema),
                DataOf(values_.data(), values_.size())},
               activity);
  }

 private:
  Packer<kSchemaBytes> schema_;
  Packer<kValueBytes> values_;
};

// Each says all about its heap, so that it makes sense in a circular file and to a late session.
void WriteHeapEvent(const char* name, Opcode opcode, const tracelode_heap& heap, const void* caller,
                    const void* block = nullptr, size_t size = 0) {
  if (!TRACELODE_IS_ON(TRACELODE_HEAPS)) return;
  const tracelode_heap* parent = heap.parent;
  LoggedEvent<128, 2 * kLongestText + 64> event(name);
  event.Field("Heap", FieldType::kHex64).Address(&heap);
  event.Field("Parent", FieldType::kHex64)
      .Address(parent == &tracelode_malloc_heap ? nullptr : parent);
  event.Field("SampleInterval", FieldType::kUint64).Add<uint64_t>(heap.sample_interval);
  event.Field("Address", FieldType::kHex64).Address(block);
  event.Field("Size", FieldType::kUint64).Add<uint64_t>(size);
  event.Field("Caller", FieldType::kHex64).Address(caller);
  event.Field("HeapName", FieldType::kText).Text(heap.name);
  event.Field("ParentName", FieldType::kText).Text(parent != nullptr ? parent->name : nullptr);
  event.Write(opcode, kVerbose, kHeapKeyword);
}

void WriteChange(const tracelode_heap& heap, const void* caller, const void* old_block,
                 const void* block, size_t size) {
  if (old_block != nullptr) WriteHeapEvent("HeapFree", Opcode::kFree, heap, caller, old_block);
  if (block != nullptr)
    WriteHeapEvent("HeapAllocate", Opcode::kAllocate, heap, caller, block, size);
}

FieldType TypeOf(const tracelode_field& field) {
  if (field.type == TRACELODE_TEXT) return FieldType::kText;
  if (field.type == TRACELODE_DOUBLE) return FieldType::kDouble;
  return field.type == TRACELODE_BOOL ? FieldType::kBool32 : FieldType::kInt64;
}

}  // namespace

extern "C" TRACELODE_NOINLINE void tracelode_heap_allocate(const tracelode_heap* heap,
                                                           const void* block, size_t size) {
  WriteChange(*heap, TRACELODE_CALLER, nullptr, block, size);
}

extern "C" TRACELODE_NOINLINE void tracelode_heap_resize(const tracelode_heap* heap,
                                                         const void* old_block, const void* block,
                                                         size_t size) {
  WriteChange(*heap, TRACELODE_CALLER, old_block, block, size);
}

extern "C" TRACELODE_NOINLINE void tracelode_heap_free(const tracelode_heap* heap,
                                                       const void* block) {
  WriteChange(*heap, TRACELODE_CALLER, block, nullptr, 0);
}

extern "C" void tracelode_heap_reset(const tracelode_heap* heap) {
  WriteHeapEvent("HeapReset", Opcode::kReset, *heap, TRACELODE_CALLER);
}

extern "C" void tracelode_heap_add_pool(const tracelode_heap* heap, const void* parent_block) {
  WriteHeapEvent("HeapAddPool", Opcode::kPool, *heap, TRACELODE_CALLER, parent_block);
}

extern "C" void tracelode_marker(tracelode_phase phase, const char* name, uint64_t track,
                                 const tracelode_field* fields, size_t field_count) {
  if (!TRACELODE_IS_ON(TRACELODE_MARKERS)) return;
  LoggedEvent<kMarkerBytes, kMarkerBytes> event(name);
  ForEachFittingField(fields, field_count, [&](const tracelode_field& field) {
    event.Field(field.key, TypeOf(field)).ValueOf(field);
  });
  // All zeros for the thread's own track. Null would stand for the thread's current activity.
  GUID activity = {track != 0 ? GetCurrentProcessId() : 0};
  std::memcpy(activity.Data4, &track, sizeof(track));
  event.Write(phase == TRACELODE_PHASE_BEGIN ? Opcode::kStart
              : phase == TRACELODE_PHASE_END ? Opcode::kStop
                                             : Opcode::kInfo,
              kInformational, kMarkerKeyword, &activity);
}

extern "C" void tracelode_counter(const char* name, int64_t value, int is_bytes) {
  if (!TRACELODE_IS_ON(TRACELODE_COUNTERS)) return;
  LoggedEvent<64, kLongestText + 32> event("Counter");
  event.Field("Value", FieldType::kInt64).Add(value);
  event.Field("IsBytes", FieldType::kBool32).Add<uint32_t>(is_bytes != 0);
  event.Field("Name", FieldType::kText).Text(name);
  event.Write(Opcode::kCounter, kInformational, kCounterKeyword);
}

}  // namespace tracelode::instrument
