#pragma once

#include <cstdint>

#include "record/linux/system_call.h"

namespace tracelode::record {

// Sets this process up to keep pace with the kernel at little cost. The command must have been
// forked by now, or it would inherit all this.
void ReadyThisProcess();

// Tells when so many threads want a CPU that the recorder will get one only rarely.
class CrowdWatch {
 public:
  CrowdWatch();
  bool IsCrowded();

 private:
  Descriptor load_;
  uint64_t cpu_count_;
  bool is_crowded_ = false;
};

}  // namespace tracelode::record
