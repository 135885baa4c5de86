#pragma once

#include <cstdint>
#include <map>

#include "formats/perf/perf_header.h"
#include "formats/perf/session.h"

namespace tracelode::perf {

// Makes each event of a perf.data file that is not its timer a type of stack event, by its name.
class CountedEvents {
 public:
  CountedEvents(const PerfHeader& header, Session& session, Trace& trace)
      : header_(header), session_(session), trace_(trace) {}

  void AddSample(TimeNs time, const EventLayout& layout, const RecordOrigin& origin, Bytes record);
  // An event that never happened is a metric too.
  void Finish();

 private:
  StackEventTypeIndex TypeOf(const EventLayout& layout);

  const PerfHeader& header_;
  Session& session_;
  Trace& trace_;
  std::map<std::pair<uint64_t, OsId>, uint64_t> member_totals_;  // By event id and thread.
};

}  // namespace tracelode::perf
