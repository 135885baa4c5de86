#include "record/linux/launch/browser_socket.h"
#include "record/linux/os/sockets.h"

namespace tracelode::record {

std::unique_ptr<BrowserPipe> OpenBrowserPipe(Launch& launch) {
  auto [own_end, browser_end] = MakeSocketPair();
  // It reads 3 and writes 4.
  launch.descriptors = {browser_end.get(), browser_end.get(), own_end.get()};
  return std::make_unique<BrowserSocket>(std::move(own_end), std::move(browser_end));
}

}  // namespace tracelode::record
