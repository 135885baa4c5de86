#pragma once

#include <string>
#include <vector>

namespace tracelode::record {

struct EtwOutcome {
  std::vector<std::string> files;
  std::string early_end;  // When and why, if it did not last until it was stopped.
  std::vector<std::string> notes;
};

// An ETW recording under way, whoever runs its sessions. It stops at the latest when this goes.
class EtwControl {
 public:
  virtual ~EtwControl() = default;
  // Cheap enough to ask often.
  virtual bool IsRunning() = 0;
  // The files last as long as this does. Throws an Error.
  virtual EtwOutcome Stop() = 0;
};

}  // namespace tracelode::record
