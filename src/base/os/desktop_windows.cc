#include "base/os/desktop.h"

// clang-format off
#include <winsock2.h>
#include <windows.h>
#include <shellapi.h>
// clang-format on

#include "base/os/system.h"
#include "base/os/win32_windows.h"

namespace tracelode {

bool HasDisplay() {
  return true;
}

bool OpenInBrowser(const std::string& url) {
  constexpr INT_PTR kHighestError = 32;
  const std::wstring address = ToWide(url);
  const std::wstring program = ToWide(EnvironmentValue("BROWSER"));
  HINSTANCE result = program.empty() ? ShellExecuteW(nullptr, L"open", address.c_str(), nullptr,
                                                     nullptr, SW_SHOWNORMAL)
                                     : ShellExecuteW(nullptr, L"open", program.c_str(),
                                                     address.c_str(), nullptr, SW_SHOWNORMAL);
  return reinterpret_cast<INT_PTR>(result) > kHighestError;
}

void ClaimPortAlone(intptr_t socket) {
  const BOOL yes = TRUE;
  setsockopt(static_cast<SOCKET>(socket), SOL_SOCKET, SO_EXCLUSIVEADDRUSE,
             reinterpret_cast<const char*>(&yes), sizeof(yes));
}

}  // namespace tracelode
