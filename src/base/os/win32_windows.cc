#include "base/os/win32_windows.h"

#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "base/text/utf8.h"

namespace tracelode {

std::wstring ToWide(std::string_view utf8) {
  std::wstring wide(utf8.size(), L'\0');
  const auto size = static_cast<int>(utf8.size());
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, utf8.data(), size, wide.data(), size));
  return wide;
}

std::string FromWide(std::wstring_view text) {
  return Utf16ToUtf8(
      {reinterpret_cast<const uint8_t*>(text.data()), text.size() * sizeof(wchar_t)});
}

std::string DescribeWindowsError(DWORD code) {
  std::array<wchar_t, 512> text{};
  const DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS,
                                      nullptr, code, 0, text.data(), text.size(), nullptr);
  std::string cause = FromWide({text.data(), length});
  cause.erase(cause.find_last_not_of(". \r\n") + 1);
  return cause.empty() ? fmt::format("error {:#x}", code) : cause;
}

void ThrowWindowsError(std::string_view action, DWORD code) {
  throw Error(fmt::format("cannot {}: {}", action, DescribeWindowsError(code)));
}

}  // namespace tracelode
