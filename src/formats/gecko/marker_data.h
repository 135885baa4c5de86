#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json/json_stream.h"

namespace tracelode::gecko {

// The data object of one marker at a time. A profile has 100,000 of them, so no tree is built.
class MarkerData {
 public:
  // A string, a number or a truth value.
  struct Member {
    std::string key;
    std::string text;
    json::Scalar value;  // Without its text.
  };

  MarkerData();
  MarkerData(const MarkerData&) = delete;
  MarkerData& operator=(const MarkerData&) = delete;

  // Takes the place of the previous marker's. It may be empty.
  void Read(std::string_view object);

  // An empty member if there is none with that key.
  const Member& operator[](std::string_view key) const;
  std::span<const Member> members() const { return members_; }

  // The row of its stack in a Gecko profile, which stores a profile of one sample for it.
  std::optional<uint64_t> SampledStack() const;
  // The same in a processed profile.
  std::optional<uint64_t> cause_stack() const { return cause_stack_; }

 private:
  void Add(const json::Scalar& value);

  json::Pattern pattern_;
  std::string key_;  // Of the member that comes next.
  std::vector<Member> members_;
  std::optional<uint64_t> cause_stack_;
  std::optional<uint64_t> stack_column_;
  size_t sample_count_ = 0;
  std::vector<std::optional<uint64_t>> first_sample_;
};

}  // namespace tracelode::gecko
