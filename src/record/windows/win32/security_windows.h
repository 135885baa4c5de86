#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "base/os/win32_windows.h"

namespace tracelode::record {

struct LocalDeleter {
  void operator()(void* memory) const { LocalFree(memory); }
};
using LocalMemory = std::unique_ptr<void, LocalDeleter>;

// From the text form, SDDL.
class SecurityAttributes {
 public:
  explicit SecurityAttributes(const std::string& sddl);
  SECURITY_ATTRIBUTES* get() { return &attributes_; }

 private:
  LocalMemory descriptor_;
  SECURITY_ATTRIBUTES attributes_ = {sizeof(SECURITY_ATTRIBUTES)};
};

// "S-1-5-21-…", from that or from the name of a user or group. Throws an Error.
std::string SidOfAccount(const std::string& account);

// Whether the system or the administrators own it.
bool HasTrustedOwner(HANDLE object);

// Whether only the system, administrators and Windows' installer own it and can change it.
bool IsProtectedFromUsers(const std::filesystem::path& path);

}  // namespace tracelode::record
