#pragma once

#include <cstdint>

#include "base/containers/column.h"
#include "base/json/json_writer.h"
#include "viewer/buckets.h"
#include "viewer/query.h"

namespace tracelode::viewer {

// The key "fields", each as "NAME=VALUE".
void WriteMarkerFields(const Trace& trace, const Marker& marker, JsonWriter& json);

class MarkerAnswers {
 public:
  explicit MarkerAnswers(const Trace& trace);

  // How many lanes the thread's markers need.
  size_t LanesOf(ThreadIndex thread) const { return lane_counts_[thread]; }

  // The key "markers", for the threads in "markerThreads". Those of one lane that begin in one
  // bucket are one bar.
  void WriteTracks(const Query& query, const Buckets& buckets, JsonWriter& json) const;
  // The selected markers that match the search: their names with totals, and the first few whole,
  // by their start or with "sort=length" by their length.
  void WriteList(const Query& query, JsonWriter& json) const;

 private:
  void WriteMarker(const Marker& marker, JsonWriter& json) const;

  const Trace& trace_;
  Column<uint8_t> lanes_;  // For each marker. Only in the last lane can they overlap.
  Table<ThreadIndex, size_t> lane_counts_;
};

}  // namespace tracelode::viewer
