#include "analysis/metrics/wakers.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/metrics/profile.h"
#include "analysis/metrics/wait_metric.h"

namespace tracelode {

Wakers FindWakers(const Trace& trace, const Selection& selection) {
  struct Group {
    WakerRow row;
    std::map<StackIndex, TimeNs> by_stack;
  };
  std::map<std::tuple<ThreadIndex, ThreadIndex, bool>, Group> groups;

  const WaitTable& waits = trace.waits;
  Wakers wakers;
  wakers.notes = ForEachSelectedWait(trace, selection, [&](const SelectedWait& wait) {
    // Nobody ends the runnable part but the scheduler.
    if (wait.blocked == 0) return;
    AddChecked(wakers.blocked, wait.blocked);
    const WakerRow pair = {waits.thread[wait.row], waits.waker[wait.row],
                           waits.flags[wait.row].woken_by_interrupt};
    Group& group =
        groups.try_emplace({pair.waiter, pair.waker, pair.by_interrupt}, Group{pair}).first->second;
    ++group.row.waits;
    group.row.blocked += wait.blocked;
    group.by_stack[waits.waker_stack[wait.row]] += wait.blocked;
  });

  for (auto& [key, group] : groups) {
    auto& stacks = group.row.waker_stacks;
    stacks.assign(group.by_stack.begin(), group.by_stack.end());
    std::stable_sort(stacks.begin(), stacks.end(),
                     [](const auto& a, const auto& b) { return a.second > b.second; });
    wakers.rows.push_back(std::move(group.row));
  }
  std::stable_sort(wakers.rows.begin(), wakers.rows.end(),
                   [](const WakerRow& a, const WakerRow& b) { return a.blocked > b.blocked; });
  return wakers;
}

}  // namespace tracelode
