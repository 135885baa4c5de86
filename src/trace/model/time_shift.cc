#include "trace/model/time_shift.h"

#include <algorithm>

#include "trace/model/table_passes.h"

namespace tracelode {
namespace {

struct TimeMover {
  TimeNs shift = 0;
  TimeRange bounds;

  void Move(TimeNs& time) const {
    time = std::clamp(time, bounds.begin, bounds.end);
    if (time != kBeforeTrace && time != kAfterTrace) time += shift;
  }

  void operator()(schema::Time /*role*/, TimeNs& time) const { Move(time); }
  void operator()(schema::End /*role*/, TimeNs& time) const {
    if (time != kAfterTrace) Move(time);
  }
  void operator()(schema::Lifetime /*role*/, TimeRange& lifetime) const {
    Move(lifetime.begin);
    Move(lifetime.end);
  }
  void operator()(auto /*role*/, auto& /*cell*/) const {}
};

}  // namespace

void ShiftTimes(Trace& trace, TimeNs shift, TimeRange bounds) {
  const TimeMover mover = {shift, bounds};
  schema::ForEachTable([&]<typename Description>(Description /*table*/) {
    if constexpr (Description::kInfo.rows != schema::Rows::kShared)
      schema::ChangeRows<Description>(trace, [&](auto& row) { Description::Columns(row, mover); });
  });
}

}  // namespace tracelode
