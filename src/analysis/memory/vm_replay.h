#pragma once

#include <span>

#include "analysis/select/selection.h"
#include "trace/model/region_map.h"
#include "trace/model/trace.h"

namespace tracelode {

using VmRow = Index<struct VmRowTag>;

// The events of each process that the selection meets, in time order.
Table<ProcessIndex, Column<VmRow>> SelectedVmRows(const Trace& trace, const Selection& selection);

// Rebuilds one address space, moment by moment.
class VmReplay {
 public:
  VmReplay(const Trace& trace, std::span<const VmRow> rows)
      : events_(trace.vm.events), rows_(rows) {}

  // Applies the events before `time`, and calls `visit` just before each.
  template <typename Visit>
  void AdvanceTo(TimeNs time, const Visit& visit) {
    for (; !rows_.empty() && events_[rows_.front().value()].time < time; rows_ = rows_.subspan(1)) {
      const VmEvent& event = events_[rows_.front().value()];
      visit(event);
      regions_.Apply(event);
    }
  }
  void AdvanceTo(TimeNs time) {
    AdvanceTo(time, [](const VmEvent& /*event*/) {});
  }

  const RegionMap& regions() const { return regions_; }

 private:
  std::span<const VmEvent> events_;
  std::span<const VmRow> rows_;
  RegionMap regions_;
};

std::string_view ExplainLackOfVmData(const Trace& trace);

}  // namespace tracelode
