#include "formats/gecko/marker_data.h"

#include <algorithm>

#include "base/text/utf8.h"

namespace tracelode::gecko {

using json::Scalar;

MarkerData::MarkerData() {
  json::Pattern& member = pattern_.OtherMembers();
  member.on_key = [this](std::string_view key) {
    key_ = key;
    return true;
  };
  member.on_value = [this](const Scalar& value) { Add(value); };
  // "cause": {"stack": ROW}
  member["stack"].on_value = [this](const Scalar& row) {
    if (key_ == "cause") cause_stack_ = row.whole_number;
  };

  // "stack": {"samples": {"schema": {"stack": COLUMN}, "data": [[CELL, ...]]}}
  json::Pattern& samples = member["samples"];
  samples["schema"]["stack"].on_value = [this](const Scalar& column) {
    if (key_ == "stack") stack_column_ = column.whole_number;
  };
  json::Pattern& sample = samples["data"].Elements();
  sample.on_value = [this](const Scalar& /*start*/) { sample_count_ += key_ == "stack" ? 1 : 0; };
  sample.Elements().on_value = [this](const Scalar& cell) {
    if (key_ == "stack" && sample_count_ == 1) first_sample_.push_back(cell.whole_number);
  };
}

void MarkerData::Read(std::string_view object) {
  members_.clear();
  cause_stack_ = stack_column_ = std::nullopt;
  sample_count_ = 0;
  first_sample_.clear();
  if (!object.empty()) json::ReadPart(object, pattern_);
}

void MarkerData::Add(const Scalar& value) {
  if (!value.is_text && !value.is_number && !value.truth) return;
  members_.push_back({NarrowToUtf8(AsBytes(key_)), NarrowToUtf8(AsBytes(value.text)), value});
  members_.back().value.text = {};
}

const MarkerData::Member& MarkerData::operator[](std::string_view key) const {
  static const Member kMissing;
  const auto found = std::find_if(members_.begin(), members_.end(),
                                  [&](const Member& member) { return member.key == key; });
  return found == members_.end() ? kMissing : *found;
}

std::optional<uint64_t> MarkerData::SampledStack() const {
  if (!stack_column_ || *stack_column_ >= first_sample_.size()) return std::nullopt;
  return first_sample_[*stack_column_];
}

}  // namespace tracelode::gecko
