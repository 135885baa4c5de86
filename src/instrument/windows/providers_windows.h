#pragma once

#include <cstdint>
#include <initializer_list>

#include "instrument/lock.h"

// clang-format off
#include <evntprov.h>
// clang-format on

namespace tracelode::instrument {

enum class Provider { kJScript, kOwn };

constexpr UCHAR kInformational = 4;
constexpr UCHAR kVerbose = 5;

// Microsoft-JScript's.
constexpr uint64_t kRuntimeKeyword = 0x1;
constexpr uint64_t kStartRundownKeyword = 0x2;
constexpr uint64_t kEndRundownKeyword = 0x4;

// Our own provider's.
constexpr uint64_t kMarkerKeyword = 0x1;
constexpr uint64_t kCounterKeyword = 0x2;
constexpr uint64_t kHeapKeyword = 0x4;

// Its size, and its name. TraceLogging events carry it.
inline constexpr char kOwnTraits[] = "\x0C\x00Tracelode";

// The two kinds of metadata that TraceLogging puts before an event's values.
enum class DataType : ULONG { kValues, kSchema, kTraits };

inline EVENT_DATA_DESCRIPTOR DataOf(const void* data, size_t size,
                                    DataType type = DataType::kValues) {
  EVENT_DATA_DESCRIPTOR descriptor = {reinterpret_cast<uintptr_t>(data), static_cast<ULONG>(size)};
  descriptor.Reserved = static_cast<ULONG>(type);
  return descriptor;
}

void WriteEvent(Provider provider, const EVENT_DESCRIPTOR& event,
                std::initializer_list<EVENT_DATA_DESCRIPTOR> data, const GUID* activity = nullptr);

}  // namespace tracelode::instrument
