#include "base/io/http.h"

#include <fmt/core.h>
#include <windows.h>
#include <winhttp.h>

#include <array>
#include <vector>

#include "base/os/win32_windows.h"
#include "base/text/paths.h"
#include "base/text/units.h"

namespace tracelode {
namespace {

using Internet = std::unique_ptr<void, decltype(&WinHttpCloseHandle)>;

Internet Own(HINTERNET handle) {
  return {handle, WinHttpCloseHandle};
}

constexpr const char* kTimedOut = "Timeout was reached";

std::string LastFailure() {
  const DWORD code = GetLastError();
  if (code == ERROR_WINHTTP_TIMEOUT) return kTimedOut;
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
std::string ReadBody(HINTERNET request, const HttpBodySink& sink,
                     std::chrono::steady_clock::time_point deadline) {
  const std::optional<uint64_t> length = NumericHeader(request, WINHTTP_QUERY_CONTENT_LENGTH);
  std::vector<uint8_t> buffer(size_t{64} << 10);
  uint64_t received = 0;
  while (std::chrono::steady_clock::now() < deadline) {
    DWORD count = 0;
    if (!WinHttpReadData(request, buffer.data(), static_cast<DWORD>(buffer.size()), &count)) {
      return LastFailure();
    }
    if (count == 0) return received < length.value_or(0) ? "Transferred a partial file" : "";
    received += count;
    sink(Bytes(buffer).first(count), length);
  }
  return kTimedOut;
}

class WinHttpClient : public HttpClient {
 public:
  WinHttpClient(const std::string& user_agent, const HttpSettings& settings)
      : session_(Own(WinHttpOpen(ToWide(user_agent).c_str(), WINHTTP_ACCESS_TYPE_AUTOMATIC_PROXY,
                                 nullptr, nullptr, 0))),
        time_limit_(settings.time_limit) {
    for (const std::string& header : settings.headers) headers_ += L"\r\n" + ToWide(header);
    const auto wait = static_cast<int>(std::chrono::milliseconds(settings.patience).count());
    WinHttpSetTimeouts(session_.get(), wait, wait, wait, wait);
  }

  HttpReply Get(const std::string& url, const HttpBodySink& sink) override {
    HttpReply reply = Ask(url, sink);
    reply.has_timed_out = reply.failure == kTimedOut;
    return reply;
  }

 private:
  HttpReply Ask(const std::string& url, const HttpBodySink& sink) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point deadline =
        time_limit_.count() == 0 ? Clock::time_point::max() : Clock::now() + time_limit_;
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
        !WinHttpSendRequest(request.get(), headers_.c_str(), ~DWORD{0}, nullptr, 0, 0, 0) ||
        !WinHttpReceiveResponse(request.get(), nullptr)) {
      return {0, LastFailure()};
    }
    const auto status =
        static_cast<int>(NumericHeader(request.get(), WINHTTP_QUERY_STATUS_CODE).value_or(0));
    const bool is_unframed = !Header(request.get(), WINHTTP_QUERY_CONTENT_LENGTH) &&
                             !Header(request.get(), WINHTTP_QUERY_TRANSFER_ENCODING);
    return {status, status == 200 ? ReadBody(request.get(), sink, deadline) : "", is_unframed,
            false, NumericHeader(request.get(), WINHTTP_QUERY_RETRY_AFTER).value_or(0)};
  }

  Internet session_;
  std::chrono::seconds time_limit_;
  std::wstring headers_ = L"Accept-Encoding: gzip";
};

}  // namespace

std::unique_ptr<HttpClient> HttpClient::Create(const std::string& user_agent,
                                               const HttpSettings& settings) {
  return std::make_unique<WinHttpClient>(user_agent, settings);
}

}  // namespace tracelode
