#pragma once

#include <sys/socket.h>

#include <algorithm>

#include "record/linux/os/descriptor.h"
#include "record/runtimes/chromium/browser_pipe.h"

namespace tracelode::record {

class BrowserSocket : public BrowserPipe {
 public:
  // `browser_end` is only kept open.
  explicit BrowserSocket(Descriptor own_end, Descriptor browser_end = {})
      : own_end_(std::move(own_end)), browser_end_(std::move(browser_end)) {}

  size_t Read(std::span<char> buffer) override {
    const ssize_t count = recv(own_end_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    is_closed_ |= count == 0 || (count < 0 && errno == ECONNRESET);
    return std::max<ssize_t>(count, 0);
  }

  size_t Write(std::string_view bytes) override {
    return std::max<ssize_t>(
        send(own_end_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL), 0);
  }

  int descriptor() const override { return is_closed_ ? -1 : own_end_.get(); }
  bool is_closed() const override { return is_closed_; }

 private:
  Descriptor own_end_;
  Descriptor browser_end_;
  bool is_closed_ = false;
};

}  // namespace tracelode::record
