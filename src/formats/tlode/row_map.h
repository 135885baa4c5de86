#pragma once

#include <cstdint>
#include <iterator>
#include <map>
#include <optional>

#include "base/containers/column.h"
#include "formats/tlode/rows.h"

namespace tracelode::tlode {

// What each row of a table became. A damaged chunk leaves a gap, which takes no memory however
// large the next row's number claims it to be.
template <typename Value>
class RowMap {
 public:
  // Null if the row is missing, or `ref` is zero.
  const Value* Find(Ref ref) const {
    if (ref - 1 < first_run_.size()) return &first_run_[ref - 1];
    const auto after = runs_.lower_bound(ref);
    if (after == runs_.begin()) return nullptr;
    const auto& [first, values] = *std::prev(after);
    return ref - 1 - first < values.size() ? &values[ref - 1 - first] : nullptr;
  }

  void Set(uint64_t number, const Value& value) {
    if (number == first_run_.size() && runs_.empty()) return first_run_.push_back(value);
    if (number < first_run_.size()) {
      first_run_[number] = value;
      return;
    }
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
    for (const Value& value : first_run_) visit(value);
    for (const auto& [first, values] : runs_) {
      for (const Value& value : values) visit(value);
    }
  }

  bool empty() const { return first_run_.empty() && runs_.empty(); }

 private:
  Column<Value> first_run_;                 // All rows, unless the file is damaged.
  std::map<uint64_t, Column<Value>> runs_;  // The others, by the number of their first row.
};

// The same for rows that are appended to a table one by one. It takes memory only for gaps.
class RowPositions {
 public:
  void Add(uint64_t number, size_t position) {
    if (latest_ != nullptr && number == next_number_ && position == latest_->end) {
      ++latest_->end;
    } else {
      latest_ = &(runs_[number] = {position, position + 1});
      latest_number_ = number;
    }
    next_number_ = number + 1;
  }

  std::optional<size_t> Find(Ref ref) const {
    if (ref > latest_number_ && ref <= next_number_)
      return latest_->begin + (ref - 1 - latest_number_);
    const auto after = runs_.lower_bound(ref);
    if (after == runs_.begin()) return std::nullopt;
    const auto& [first, run] = *std::prev(after);
    const uint64_t distance = ref - 1 - first;
    return distance < run.end - run.begin ? std::optional(run.begin + distance) : std::nullopt;
  }

 private:
  struct Run {
    size_t begin = 0;
    size_t end = 0;
  };

  std::map<uint64_t, Run> runs_;  // By the number of their first row.
  Run* latest_ = nullptr;
  uint64_t latest_number_ = 0;  // Of its first row.
  uint64_t next_number_ = 0;
};

}  // namespace tracelode::tlode
