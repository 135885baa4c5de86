#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/io/progress.h"
#include "formats/etl/container/decoded.h"
#include "formats/etl/records/event_census.h"

namespace tracelode::etl {

struct DecodedFiles {
  std::vector<DecodedStorage> storage;
  // By their first record's time. That unwinds a circular file and interleaves several files.
  std::vector<DecodedBuffer> buffers;
  std::array<std::vector<KeptRecord>, kTopicCount> kept;  // Each in time order.
  std::vector<FileTally> tallies;                         // One a file.
  EventCensus census;
  uint64_t duplicate_records = 0;

  std::span<const KeptRecord> About(Topic topic) const { return kept[static_cast<size_t>(topic)]; }
};

// The first stage of reading: one pass over the files, on all CPUs.
DecodedFiles DecodeFiles(std::span<const EtlFile> files, RawStackPool& raw_stacks,
                         Progress& progress);

}  // namespace tracelode::etl
