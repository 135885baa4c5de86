#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "base/byte_reader.h"
#include "formats/etl/record.h"

namespace tracelode::etl {

// Steps through the records of one buffer.
class RecordWalker {
 public:
  // With `end_is_known`, the records should fill `bytes` exactly, and damage is stepped over.
  // Without it, the walk ends at the first thing that is not a whole record.
  RecordWalker(Bytes bytes, bool end_is_known) : bytes_(bytes), end_is_known_(end_is_known) {}

  std::optional<Record> Next();

  bool found_damage() const { return found_damage_; }

 private:
  // Where the record after the one at `offset` starts, if a whole one is at `offset`.
  std::optional<size_t> StepFrom(size_t offset) const;
  size_t NextSoundOffset(size_t after);

  Bytes bytes_;
  bool end_is_known_;
  size_t offset_ = 0;
  bool found_damage_ = false;
  // Per aligned offset, whether records lead from it exactly to the end. Made at the first damage.
  std::vector<bool> leads_to_end_;
};

}  // namespace tracelode::etl
