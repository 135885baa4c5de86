#include "base/http.h"

#include <fmt/core.h>
#include <windows.h>
#include <winhttp.h>

#include <array>
#include <vector>

#include "base/text.h"
#include "base/units.h"
#include "base/win32_windows.h"

namespace tracelode {
namespace {

using Internet = std::unique_ptr<void, decltype(&WinHttpCloseHandle)>;

Internet Own(HINTERNET handle) {
  return {handle, WinHttpCloseHandle};
}

std::string LastFailure() {
  const DWORD code = GetLastError();
  if (code == ERROR_WINHTTP_TIMEOUT) return "Timeout was reached";
  if (code == ERROR_WINHTTP_NAME_NOT_RESOLVED) return "Couldn't resolve host name";
  if (code == ERROR_WINHTTP_CANNOT_CONNECT) return "Couldn't connect to server";
  return fmt::format("WinHTTP error {}", code);
}

std::optional<std::string> Header(HINTERNET request, DWORD header) {
  std::array<wchar_t, 32> text{};
  DWORD size = sizeof(text);
  if (!WinHttpQueryHeaders(request, header, nullptr, text.data(), &size, nullptr)) {
    return std::nullopt;
  }
  return PathText(text.data());
}

std::optional<uint64_t> NumericHeader(HINTERNET request, DWORD header) {
  return ParseDecimal(Header(request, header).value_or(""));
}

// Returns why the body is incomplete.
std::string ReadBody(HINTERNET request, const HttpBodySink& sink) {
  const std::optional<uint64_t> length = NumericHeader(request, WINHTTP_QUERY_CONTENT_LENGTH);
  std::vector<uint8_t> buffer(size_t{64} << 10);
  uint64_t received = 0;
  while (true) {
    DWORD count = 0;
    if (!WinHttpReadData(request, buffer.data(), static_cast<DWORD>(buffer.size()), &count)) {
      return LastFailure();
    }
    if (count == 0) return received < length.value_or(0) ? "Transferred a partial file" : "";
    received += count;
    sink(Bytes(buffer).first(count), length);
  }
}

class WinHttpClient : public HttpClient {
 public:
  WinHttpClient(const std::string& user_agent, std::chrono::seconds patience)
      : session_(Own(WinHttpOpen(ToWide(user_agent).c_str(), WINHTTP_ACCESS_TYPE_AUTOMATIC_PROXY,
                                 nullptr, nullptr, 0))) {
    const auto wait = static_cast<int>(std::chrono::milliseconds(patience).count());
    WinHttpSetTimeouts(session_.get(), wait, wait, wait, wait);
  }

  HttpReply Get(const std::string& url, const HttpBodySink& sink) override {
    const std::wstring wide_url = ToWide(url);
    // A length asks for a pointer to that part.
    URL_COMPONENTS parts = {
        .dwStructSize = sizeof(parts), .dwHostNameLength = ~DWORD{0}, .dwUrlPathLength = ~DWORD{0}};
    if (!WinHttpCrackUrl(wide_url.c_str(), 0, 0, &parts)) return {0, LastFailure()};
    const std::wstring host(parts.lpszHostName, parts.dwHostNameLength);
    const Internet connection = Own(WinHttpConnect(session_.get(), host.c_str(), parts.nPort, 0));
    if (!connection) return {0, LastFailure()};

    const DWORD flags = WINHTTP_FLAG_ESCAPE_DISABLE |
                        (parts.nScheme == INTERNET_SCHEME_HTTPS ? WINHTTP_FLAG_SECURE : 0);
    const Internet request = Own(WinHttpOpenRequest(connection.get(), L"GET", parts.lpszUrlPath,
                                                    nullptr, nullptr, nullptr, flags));
    if (!request ||
        !WinHttpSendRequest(request.get(), L"Accept-Encoding: gzip", ~DWORD{0}, nullptr, 0, 0, 0) ||
        !WinHttpReceiveResponse(request.get(), nullptr)) {
      return {0, LastFailure()};
    }
    const auto status =
        static_cast<int>(NumericHeader(request.get(), WINHTTP_QUERY_STATUS_CODE).value_or(0));
    const bool is_unframed = !Header(request.get(), WINHTTP_QUERY_CONTENT_LENGTH) &&
                             !Header(request.get(), WINHTTP_QUERY_TRANSFER_ENCODING);
    return {status, status == 200 ? ReadBody(request.get(), sink) : "", is_unframed};
  }

 private:
  Internet session_;
};

}  // namespace

std::unique_ptr<HttpClient> HttpClient::Create(const std::string& user_agent,
                                               std::chrono::seconds patience) {
  return std::make_unique<WinHttpClient>(user_agent, patience);
}

}  // namespace tracelode
