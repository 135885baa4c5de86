#pragma once

#include <cstdint>
#include <iterator>
#include <map>

#include "base/column.h"
#include "formats/tlode/rows.h"

namespace tracelode::tlode {

// What each row of a table became. A damaged chunk leaves a gap, which takes no memory however
// large the next row's number claims it to be.
template <typename Value>
class RowMap {
 public:
  // Null if the row is missing, or `ref` is zero.
  const Value* Find(Ref ref) const {
    const auto after = runs_.lower_bound(ref);
    if (after == runs_.begin()) return nullptr;
    const auto& [first, values] = *std::prev(after);
    return ref - 1 - first < values.size() ? &values[ref - 1 - first] : nullptr;
  }

  void Set(uint64_t number, const Value& value) {
    auto run = runs_.upper_bound(number);
    if (run != runs_.begin()) --run;
    if (run == runs_.end() || number < run->first || number - run->first > run->second.size()) {
      runs_[number].push_back(value);
    } else if (number - run->first == run->second.size()) {
      run->second.push_back(value);
    } else {
      run->second[number - run->first] = value;
    }
  }

  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (const auto& [first, values] : runs_) {
      for (const Value& value : values) visit(value);
    }
  }

  bool empty() const { return runs_.empty(); }

 private:
  std::map<uint64_t, Column<Value>> runs_;  // By the number of their first row.
};

}  // namespace tracelode::tlode
