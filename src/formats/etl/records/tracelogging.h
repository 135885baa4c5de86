#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/io/byte_reader.h"
#include "formats/etl/records/record.h"
#include "trace/model/events.h"
#include "trace/model/string_pool.h"

// TraceLogging events carry their own schema, so they can be read without a manifest.
namespace tracelode::etl {

struct TraceLoggingField {
  std::string name;
  uint8_t type = 0;
  uint8_t presentation = 0;  // For a struct, the number of its direct members.
  enum class Repetition : uint8_t { kSingle, kFixedArray, kCountedArray, kCustom } repetition{};
  uint16_t fixed_count = 0;
  std::vector<TraceLoggingField> members;
};

struct TraceLoggingSchema {
  std::string event_name;
  std::vector<TraceLoggingField> fields;
  bool is_complete = true;  // Otherwise the fields are those before the fault.
};

TraceLoggingSchema ParseTraceLoggingSchema(Bytes bytes);

// Appends the payload's values. Returns false if some could not be read; the earlier ones are
// still appended.
bool ReadTraceLoggingValues(const TraceLoggingSchema& schema, const Record& record,
                            StringPool& strings, std::vector<MarkerField>& values);

}  // namespace tracelode::etl
