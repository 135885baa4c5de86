#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "viewer/page_server.h"

namespace tracelode::cli {

class ViewerArguments {
 public:
  void AddOptionsTo(std::vector<Option>& options);

  bool are_given() const { return port_ || no_open_; }
  // 0 is any. It throws a UsageError.
  uint16_t Port() const;
  // Prints the address, opens it, and returns at Ctrl-C.
  void Show(const viewer::PageServer& server, const Console& console) const;

 private:
  std::optional<std::string> port_;
  bool no_open_ = false;
};

}  // namespace tracelode::cli
