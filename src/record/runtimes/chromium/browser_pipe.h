#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "record/runtimes/launch.h"

namespace tracelode::record {

// The two directions of Chromium's --remote-debugging-pipe. Neither call waits, and both return a
// count of bytes.
class BrowserPipe {
 public:
  virtual ~BrowserPipe() = default;
  virtual size_t Read(std::span<char> buffer) = 0;
  virtual size_t Write(std::string_view bytes) = 0;
  // For poll(), where the system has that.
  virtual int descriptor() const { return -1; }
  // Whether a read has found that the other end is gone.
  virtual bool is_closed() const { return false; }
};

// Each system has its own. The browser inherits our ends too, so that it does not quit if the
// recorder dies.
std::unique_ptr<BrowserPipe> OpenBrowserPipe(Launch& launch);

}  // namespace tracelode::record
