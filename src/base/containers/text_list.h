#pragma once

#include <cstdint>
#include <string_view>

#include "base/containers/column.h"

namespace tracelode {

// Millions of short texts, stored end to end. Adding one invalidates the views of the others.
class TextList {
 public:
  uint32_t Add(std::string_view text) {
    characters_.insert(characters_.end(), text.begin(), text.end());
    ends_.push_back(characters_.size());
    return static_cast<uint32_t>(size() - 1);
  }

  std::string_view operator[](size_t index) const {
    return {characters_.data() + ends_[index], ends_[index + 1] - ends_[index]};
  }

  size_t size() const { return ends_.size() - 1; }

 private:
  Column<char> characters_;
  Column<size_t> ends_ = {0};
};

}  // namespace tracelode
