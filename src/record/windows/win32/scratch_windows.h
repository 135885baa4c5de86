#pragma once

#include <filesystem>
#include <string>

#include "base/os/win32_windows.h"

namespace tracelode::record {

// A folder in the user's temporary one, for .etl files and a browser's profile.
class WindowsScratch {
 public:
  // Throws an Error.
  WindowsScratch();
  WindowsScratch(const WindowsScratch&) = delete;
  WindowsScratch& operator=(const WindowsScratch&) = delete;
  ~WindowsScratch();

  std::string path() const;
  // Removes those of recorders that were killed, whose sessions must have been stopped.
  void RemoveAbandoned() const;

 private:
  std::filesystem::path path_;
  OwnedHandle lock_;
};

}  // namespace tracelode::record
