#include "record/runtimes/chromium/browser_pipe.h"

#include <algorithm>

#include "record/linux/os/descriptor.h"
#include "record/linux/os/sockets.h"

namespace tracelode::record {
namespace {

class BrowserSocket : public BrowserPipe {
 public:
  explicit BrowserSocket(Launch& launch) {
    std::tie(own_end_, browser_end_) = MakeSocketPair();
    // It reads 3 and writes 4.
    launch.descriptors = {browser_end_.get(), browser_end_.get(), own_end_.get()};
  }

  size_t Read(std::span<char> buffer) override {
    return std::max<ssize_t>(recv(own_end_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT), 0);
  }

  size_t Write(std::string_view bytes) override {
    return std::max<ssize_t>(
        send(own_end_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL), 0);
  }

  int descriptor() const override { return own_end_.get(); }

 private:
  Descriptor own_end_;
  Descriptor browser_end_;
};

}  // namespace

std::unique_ptr<BrowserPipe> OpenBrowserPipe(Launch& launch) {
  return std::make_unique<BrowserSocket>(launch);
}

}  // namespace tracelode::record
