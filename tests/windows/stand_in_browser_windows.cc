// Stands in for Firefox on a benchmark with one step. It talks to the server as the page would, and
// marks the scored intervals through ETW as Firefox does.

#include <windows.h>
// clang-format off
#include <evntprov.h>
#include <winhttp.h>
// clang-format on

#include <array>
#include <bit>
#include <cstdlib>
#include <string>

namespace {

// NOLINTNEXTLINE(misc-unused-using-decls): clang-tidy 14 misses the uses of a literal operator.
using std::string_literals::operator""s;

class Server {
 public:
  explicit Server(const std::string& url)
      : connection_(WinHttpConnect(
            WinHttpOpen(L"stand-in", WINHTTP_ACCESS_TYPE_NO_PROXY, nullptr, nullptr, 0),
            L"127.0.0.1", static_cast<INTERNET_PORT>(std::stoi(url.substr(url.rfind(':') + 1))),
            0)) {}

  std::string Ask(const wchar_t* method, const std::string& path, std::string body = "") const {
    HINTERNET request =
        WinHttpOpenRequest(connection_, method, std::wstring(path.begin(), path.end()).c_str(),
                           nullptr, nullptr, nullptr, 0);
    const auto size = static_cast<DWORD>(body.size());
    WinHttpSendRequest(request, nullptr, 0, body.data(), size, size, 0);
    WinHttpReceiveResponse(request, nullptr);
    std::string reply;
    std::array<char, 4096> piece{};
    for (DWORD count = 0;
         WinHttpReadData(request, piece.data(), piece.size(), &count) != FALSE && count > 0;) {
      reply.append(piece.data(), count);
    }
    WinHttpCloseHandle(request);
    return reply;
  }

 private:
  HINTERNET connection_;
};

int64_t Ticks() {
  LARGE_INTEGER ticks;
  QueryPerformanceCounter(&ticks);
  return ticks.QuadPart;
}

double MillisecondsOf(int64_t ticks) {
  LARGE_INTEGER frequency;
  QueryPerformanceFrequency(&frequency);
  return 1000.0 * static_cast<double>(ticks) / static_cast<double>(frequency.QuadPart);
}

std::string WithSize(const std::string& body) {
  return std::string{static_cast<char>(body.size() + 2), 0} + body;
}

// Spins, marks that, and returns the page's measure of it.
std::string Measure(REGHANDLE provider, const std::string& name, double milliseconds) {
  const int64_t start = Ticks();
  int64_t end = start;
  while (MillisecondsOf(end - start) < milliseconds) {
    for (volatile int step = 0; step < 100'000;) step = step + 1;
    end = Ticks();
  }
  const std::string schema = WithSize("\0UserTiming\0StartTime\0\12EndTime\0\12Phase\0\4name\0\2"s);
  const uint8_t is_interval = 1;
  const auto data = [](const void* bytes, size_t size, ULONG type = 0) {
    return EVENT_DATA_DESCRIPTOR{reinterpret_cast<ULONGLONG>(bytes), static_cast<ULONG>(size),
                                 type};
  };
  std::array parts = {data(schema.data(), schema.size(), 1), data(&start, 8), data(&end, 8),
                      data(&is_interval, 1), data(name.c_str(), name.size() + 1)};
  const EVENT_DESCRIPTOR event = {0, 0, 11, 5, 0, 0, 0x2};
  EventWriteTransfer(provider, &event, nullptr, nullptr, parts.size(), parts.data());
  return "[\"" + name + "\"," + std::to_string(MillisecondsOf(start)) + "," +
         std::to_string(MillisecondsOf(end)) + "]";
}

bool HasVariable(const char* name, const std::string& value) {
  return std::getenv(name) != nullptr && std::getenv(name) == value;
}

}  // namespace

int main(int argc, char** argv) {
  if (!HasVariable("ETW_ENABLED", "1") || !HasVariable("MOCK_ELEVATED", "0")) return 3;
  constexpr GUID kFirefox = {
      0xc923f508, 0x96e4, 0x5515, {0xe3, 0x2c, 0x75, 0x39, 0xd1, 0xb1, 0x05, 0x04}};
  REGHANDLE provider = 0;
  EventRegister(&kFirefox, nullptr, nullptr, &provider);
  std::string traits = WithSize("Mozilla.FirefoxTraceLogger\0"s);
  EventSetInformation(provider, std::bit_cast<EVENT_INFO_CLASS>(2), traits.data(),
                      static_cast<ULONG>(traits.size()));

  const Server server(argv[argc - 1]);
  const std::string page = server.Ask(L"GET", "/index.html");
  const std::string key = "data-cycle=\"";
  const size_t start = page.find(key) + key.size();
  const std::string path = "/tracelode/" + page.substr(start, page.find('"', start) - start);
  server.Ask(L"POST", path, R"({"kind": "loaded"})");
  Measure(provider, "between", 200);
  std::string measures = Measure(provider, "Spin.Long-sync", 300);
  measures += "," + Measure(provider, "Spin.Long-async", 100);
  server.Ask(L"POST", path, R"({"kind": "iteration"})");
  server.Ask(L"POST", path,
             R"({"kind": "results", "benchmark": "Stand-in", "version": "1", "metrics": [
    {"name": "Score", "unit": "score", "values": [2.5]}, {"name": "Spin", "unit": "ms", "values": [400]},
    {"name": "Spin/Long", "unit": "ms", "values": [400]}], "measures": [)" +
                 measures + "]}");
  Sleep(60'000);
  return 0;
}
