#pragma once

#include <vector>

#include "analysis/memory/memory_curves.h"
#include "base/json/json_writer.h"
#include "viewer/buckets.h"
#include "viewer/query.h"

namespace tracelode::viewer {

// A curve keeps each point's value up to the next, and goes by its position in curves().
class MemoryAnswers {
 public:
  explicit MemoryAnswers(const Trace& trace);

  const std::vector<MemoryCurve>& curves() const { return curves_; }

  // The key "curves", for those that the query lists: the lowest and highest value in each bucket.
  void WriteTracks(const Query& query, const Buckets& buckets, JsonWriter& json) const;
  // How each curve of the selected processes changed over the selected time.
  void WriteChanges(const Query& query, JsonWriter& json) const;
  // The stretch of that time in which one curve rose most, if it rose.
  void WriteSteepestRise(const Query& query, JsonWriter& json) const;

 private:
  void WriteTrack(const MemoryCurve& curve, const Buckets& buckets, JsonWriter& json) const;

  const Trace& trace_;
  std::vector<MemoryCurve> curves_;
};

}  // namespace tracelode::viewer
