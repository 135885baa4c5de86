#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/containers/hash.h"
#include "formats/etl/records/record.h"
#include "trace/model/trace.h"

namespace tracelode::etl {

// Counts all records by provider and type, and picks up the names that providers go by.
class EventCensus {
 public:
  void Count(const Record& record) {
    if (record.source == RecordSource::kKernel) {
      ++kernel_counts_[static_cast<uint16_t>(record.kernel_event)];
    } else {
      CountProviderEvent(record);
    }
  }

  void Add(const EventCensus& other);

  // Empty if neither the trace nor Tracelode knows it.
  std::string NameOf(const Guid& provider) const;
  std::vector<EventProvider> Providers() const;

 private:
  static constexpr int32_t kNoEventId = -1;
  using EventType = std::tuple<Guid, int32_t, uint8_t>;  // Provider, id and opcode.

  void CountProviderEvent(const Record& record);
  void LearnName(const Record& record);

  std::vector<uint64_t> kernel_counts_ = std::vector<uint64_t>(size_t{UINT16_MAX} + 1);
  HashMap<EventType, uint64_t> provider_counts_;
  HashMap<Guid, std::string> names_;
};

}  // namespace tracelode::etl
