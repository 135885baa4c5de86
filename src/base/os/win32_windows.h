#pragma once

#include <windows.h>

#include <string>
#include <string_view>
#include <utility>

// Small helpers for the files that call Windows.
namespace tracelode {

std::wstring ToWide(std::string_view utf8);
std::string FromWide(std::wstring_view text);

// Windows' own words, without a full stop.
std::string DescribeWindowsError(DWORD code);
// "cannot ACTION: CAUSE"
[[noreturn]] void ThrowWindowsError(std::string_view action, DWORD code = GetLastError());

// Windows has two values for no handle. This makes both null.
class OwnedHandle {
 public:
  OwnedHandle() = default;
  explicit OwnedHandle(HANDLE handle)
      : handle_(handle == INVALID_HANDLE_VALUE ? nullptr : handle) {}
  OwnedHandle(OwnedHandle&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  OwnedHandle& operator=(OwnedHandle&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~OwnedHandle() {
    if (valid()) CloseHandle(handle_);
  }

  bool valid() const { return handle_ != nullptr; }
  HANDLE get() const { return handle_; }

 private:
  HANDLE handle_ = nullptr;
};

}  // namespace tracelode
