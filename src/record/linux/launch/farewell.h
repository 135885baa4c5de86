#pragma once

#include <sys/types.h>

#include <string_view>

#include "record/linux/os/descriptor.h"

namespace tracelode::record {

// A process that sends `bytes` on a socket once this object has gone, even if the recorder was
// killed.
class Farewell {
 public:
  Farewell(int socket, std::string_view bytes);
  Farewell(const Farewell&) = delete;
  Farewell& operator=(const Farewell&) = delete;
  ~Farewell();

 private:
  Descriptor lifeline_;
  pid_t pid_ = -1;
};

}  // namespace tracelode::record
