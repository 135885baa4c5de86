#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "base/io/inputs.h"
#include "formats/perf/records.h"

namespace tracelode::perf {

// What a perf.data file says beside its records.
class PerfHeader {
 public:
  // Throws an Error if the file cannot be used.
  explicit PerfHeader(const Input& input);

  // A file that was written to a pipe has its header among its records.
  void AddToolRecord(Bytes record);

  // Null if there are no events.
  const EventLayout* EventOf(Bytes record) const;
  const EventLayout* EventWithId(uint64_t id) const;
  const std::deque<EventLayout>& events() const { return events_; }
  std::string BuildIdOf(const std::string& path) const;
  void Describe(Recording& recording, uint64_t origin) const;

  uint64_t data_begin() const { return data_begin_; }
  uint64_t data_end() const { return data_end_; }
  bool is_cut() const { return is_cut_; }
  // With perf record --threads, its samples are in other files of its folder.
  bool has_parts() const { return has_parts_; }

 private:
  void AddEvent(Bytes attributes, Bytes ids);
  void AddFeature(uint64_t feature, Bytes content);
  void AddBuildId(Bytes record);
  void NameEvents(ByteReader& reader);

  uint64_t data_begin_ = 0;
  uint64_t data_end_ = 0;
  bool is_cut_ = false;
  bool has_parts_ = false;
  std::deque<EventLayout> events_;
  std::optional<EventLayout> first_timer_;
  std::map<uint64_t, size_t> event_by_id_;
  std::map<std::string, std::string> build_ids_;
  std::string host_;
  std::string release_;
  uint32_t cpu_count_ = 0;
  // Readings of both clocks at one moment.
  uint64_t wall_clock_ = 0;
  uint64_t event_clock_ = 0;
};

}  // namespace tracelode::perf
