#pragma once

#include <sys/resource.h>

#include <cstdint>

#include "record/linux/os/descriptor.h"

namespace tracelode::record {

// Sets this process up to keep pace with the kernel at little cost. The command must have been
// forked by now, or it would inherit all this.
void ReadyThisProcess();

// Undoes its raising of the limit on open files, which a later command would inherit.
class FileLimitKeeper {
 public:
  FileLimitKeeper() { getrlimit(RLIMIT_NOFILE, &before_); }
  FileLimitKeeper(const FileLimitKeeper&) = delete;
  FileLimitKeeper& operator=(const FileLimitKeeper&) = delete;
  ~FileLimitKeeper() { setrlimit(RLIMIT_NOFILE, &before_); }

 private:
  rlimit before_ = {};
};

// Tells when so many threads want a CPU that the recorder will get one only rarely.
class CrowdWatch {
 public:
  CrowdWatch();
  bool IsCrowded();
  bool may_be_crowded() const { return load_.valid(); }

 private:
  Descriptor load_;
  uint64_t cpu_count_;
  bool is_crowded_ = false;
};

}  // namespace tracelode::record
