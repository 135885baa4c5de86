#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "base/json/json_writer.h"
#include "export/firefox/shared_tables.h"
#include "trace/model/trace.h"

namespace tracelode::firefox {

// The profiler shows only the fields that a schema declares, so markers that are alike in provider
// and fields get one.
class MarkerWriter {
 public:
  MarkerWriter(const Trace& trace, const Table<ThreadIndex, std::vector<const Marker*>>& markers);

  // The key "markerSchema".
  void WriteSchemas(JsonWriter& json) const;
  // The key "markers". They must be among those given before.
  void WriteTable(std::span<const Marker* const> markers, SharedTables& tables,
                  JsonWriter& json) const;

 private:
  using Shape = std::pair<StringIndex, std::vector<StringIndex>>;

  Shape ShapeOf(const Marker& marker) const;
  void WriteData(const Marker& marker, SharedTables& tables, JsonWriter& json) const;

  const Trace& trace_;
  std::map<Shape, std::string> schema_names_;
};

}  // namespace tracelode::firefox
