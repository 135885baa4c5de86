#include "cli/viewer_arguments.h"

#include <fmt/core.h>

#include "base/os/desktop.h"
#include "base/os/interruption.h"
#include "cli/values.h"

namespace tracelode::cli {

void ViewerArguments::AddOptionsTo(std::vector<Option>& options) {
  options.push_back({"--port", "N", "The port on 127.0.0.1 (default: any free one)", &port_});
  options.push_back({"--no-open", "", "Only print the address; start no browser", &no_open_});
}

uint16_t ViewerArguments::Port() const {
  return static_cast<uint16_t>(port_ ? ParseNumberUpTo(UINT16_MAX, "--port", *port_) : 0);
}

void ViewerArguments::Show(const viewer::PageServer& server, const Console& console) const {
  const Interruption interruption;
  console.out.Write(server.url() + "\n");
  console.out.Flush();
  const bool has_opened = !no_open_ && OpenInBrowser(server.url_for_one_use());
  console.Tell(fmt::format("{}; Ctrl-C stops the viewer",
                           has_opened ? "opening your browser" : "open this address in a browser"));
  Interruption::Wait();
}

}  // namespace tracelode::cli
