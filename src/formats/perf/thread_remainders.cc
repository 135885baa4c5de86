#include "formats/perf/thread_remainders.h"

namespace tracelode::perf {

void ThreadRemainders::Add(const CpuMoment& end, TimeNs remainder, const CpuAccount& account) {
  const TimeNs period = samples_.period();
  const Thread& thread = trace_.threads[end.thread];
  Balance& balance = by_names_[{trace_.processes[thread.process].name, thread.name}];
  balance.owed += remainder;
  balance.latest = end;

  const auto pay = [&] {
    if (balance.owed - period < -slack_) return false;
    balance.owed -= period;
    return true;
  };
  for (const CpuAccount::Candidate& spare : account.spares) {
    if (pay()) samples_.AddSpare({spare.time.begin, end.thread, spare.cpu}, spare.stack);
  }
  for (const CpuAccount::Candidate& call : account.calls) {
    if (remainder > 0 && pay())
      samples_.AddInCall({call.time.begin, end.thread, call.cpu}, call.stack);
    remainder -= period;
  }
  for (; balance.owed >= slack_; balance.owed -= period)
    samples_.AddStackless(end, /*was_in_kernel=*/false);
}

// What is left is rounded over all names together, since each may have too little.
void ThreadRemainders::Finish() {
  const TimeNs period = samples_.period();
  TimeNs total = period / 2;
  for (const auto& [names, balance] : by_names_) total += balance.owed;
  TimeNs carried = period / 2;
  for (const auto& [names, balance] : std::exchange(by_names_, {})) {
    carried += std::max<TimeNs>(balance.owed, 0);
    for (; carried >= period && total >= period; carried -= period, total -= period)
      samples_.AddStackless(balance.latest, /*was_in_kernel=*/false);
  }
}

}  // namespace tracelode::perf
