#pragma once

#include <algorithm>
#include <iterator>
#include <vector>

#include "base/containers/hash.h"
#include "trace/model/time.h"

namespace tracelode {

// What a reused id has stood for over time. Each meaning lasts until the next begins, because
// events about a process or thread still arrive after its end.
template <typename Id, typename Meaning>
class IdHistory {
 public:
  // The result is valid until the next Add().
  Meaning* Find(const Id& id, TimeNs time) {
    const auto found = history_.find(id);
    if (found == history_.end()) return nullptr;
    std::vector<Entry>& entries = found.value();
    const auto next = FirstAfter(entries, time);
    return next == entries.begin() ? nullptr : &std::prev(next)->meaning;
  }

  Meaning& Add(const Id& id, TimeNs since, Meaning meaning) {
    std::vector<Entry>& entries = history_[id];
    return entries.insert(FirstAfter(entries, since), {since, std::move(meaning)})->meaning;
  }

 private:
  struct Entry {
    TimeNs since;
    Meaning meaning;
  };

  static auto FirstAfter(std::vector<Entry>& entries, TimeNs time) {
    return std::partition_point(entries.begin(), entries.end(),
                                [&](const Entry& entry) { return entry.since <= time; });
  }

  HashMap<Id, std::vector<Entry>> history_;
};

}  // namespace tracelode
