#pragma once

#include "base/containers/hash.h"
#include "trace/model/trace.h"

namespace tracelode {

// For formats that take one pid or tid for one process or thread. The first to have a number
// keeps it. The others get numbers that no system gives out.
class DistinctIds {
 public:
  OsId Take(OsId id) {
    return id >= 0 && id < kFirstSpare && taken_.insert(id).second ? id : TakeSpare();
  }
  OsId TakeSpare() { return next_spare_++; }

 private:
  static constexpr OsId kFirstSpare = 1'000'000'000;

  HashSet<OsId> taken_;
  OsId next_spare_ = kFirstSpare;
};

}  // namespace tracelode
