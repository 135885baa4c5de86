// Stands in for Edge with one page. It answers over the DevTools pipe, reports code through ETW as
// V8 does, and marks the page's load under Edge's own provider. Its heap has 1 MiB from keepRows().

#include <windows.h>
// clang-format off
#include <evntprov.h>
// clang-format on

#include <array>
#include <bit>
#include <cstdio>
#include <regex>
#include <string>
#include <utility>

#include "support/byte_writer.h"

namespace {

using tracelode::test::ByteWriter;

constexpr const char* kProfile =
    R"json({"profile": {"head": {"callFrame": {"functionName": "(root)"},
  "id": 1, "children": [{"callFrame": {"functionName": "keepRows", "url": "https://a.test/app.js",
  "lineNumber": 4, "columnNumber": 0}, "id": 2, "selfSize": 1048576}]}}})json";

std::string Find(const std::string& text, const char* pattern) {
  std::smatch found;
  return std::regex_search(text, found, std::regex(pattern)) ? found.str(1) : "";
}

EVENT_DATA_DESCRIPTOR DataOf(const std::string& bytes, ULONG type = 0) {
  return {reinterpret_cast<ULONGLONG>(bytes.data()), static_cast<ULONG>(bytes.size()), type};
}

std::string WithSize(const ByteWriter& body) {
  return ByteWriter().U16(2 + body.bytes().size()).Raw(body.bytes()).bytes();
}

class Page {
 public:
  Page() {
    constexpr GUID kJScript = {
        0x57277741, 0x3638, 0x4a4b, {0xbd, 0xba, 0x0a, 0xc6, 0xe4, 0x5d, 0xa5, 0x6c}};
    constexpr GUID kEdgeStable = {
        0x3a5f2396, 0x5c8f, 0x4f1f, {0x9b, 0x67, 0x6c, 0xca, 0x6c, 0x99, 0x0e, 0x61}};
    EventRegister(&kJScript, nullptr, nullptr, &code_);
    EventRegister(&kEdgeStable, nullptr, nullptr, &markers_);
    std::string traits = WithSize(ByteWriter().Narrow("Microsoft.MSEdgeStable"));
    EventSetInformation(markers_, std::bit_cast<EVENT_INFO_CLASS>(2), traits.data(),
                        static_cast<ULONG>(traits.size()));
  }

  // Returns what goes to the recorder.
  std::string Answer(const std::string& call) {
    const std::string method = Find(call, R"x("method":"([^"]*)")x");
    std::string event;
    std::string result = "{}";
    if (method == "Target.setAutoAttach" && Find(call, "(sessionId)").empty()) {
      event = R"({"method": "Target.attachedToTarget", "params": {"sessionId": "S"}})";
      event += '\0';
    }
    if (method == "Target.getTargets")
      result = R"({"targetInfos": [{"type": "page", "url": "about:blank", "targetId": "T"}]})";
    if (method == "Target.attachToTarget") result = R"({"sessionId": "P"})";
    if (method == "Runtime.getIsolateId") result = R"({"id": "I"})";
    if (method == "HeapProfiler.getSamplingProfile" && is_loaded_) result = kProfile;
    if (method == "Runtime.evaluate") ReportCode(Find(call, R"(function (\w+))"));
    if (method == "Page.navigate") Load();
    return event + R"({"id": )" + Find(call, R"("id":(\d+))") + R"(, "result": )" + result + '}' +
           '\0';
  }

 private:
  void ReportCode(const std::string& name) const {
    const std::string payload =
        ByteWriter().U64(1).U64(0x10000).U64(64).Zeros(8).U64(1).U32(1).U32(1).Wide(name).bytes();
    EVENT_DATA_DESCRIPTOR data = DataOf(payload);
    const EVENT_DESCRIPTOR event = {9, 0, 11, 4, 1, 0, 0x1};
    EventWriteTransfer(code_, &event, nullptr, nullptr, 1, &data);
  }

  void Load() {
    is_loaded_ = true;
    const std::string schema = WithSize(ByteWriter().U8(0).Narrow("load").Narrow("Phase").U8(2));
    for (const char* phase : {"Begin", "End"}) {
      const std::string payload = ByteWriter().Narrow(phase).bytes();
      std::array parts = {DataOf(schema, 1), DataOf(payload)};
      const EVENT_DESCRIPTOR event = {0, 0, 11, 5, 0, 0, 0x10000};
      EventWriteTransfer(markers_, &event, nullptr, nullptr, parts.size(), parts.data());
      Sleep(20);
    }
    std::puts("loaded");
    std::fflush(stdout);
  }

  REGHANDLE code_ = 0;
  REGHANDLE markers_ = 0;
  bool is_loaded_ = false;
};

HANDLE HandleIn(const std::string& command_line, const char* pattern) {
  return ULongToHandle(std::stoul("0" + Find(command_line, pattern)));
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): that fails the test, as it should.
int main() {
  const std::string command_line = GetCommandLineA();
  // The real one then starts itself anew, and this process ends.
  if (Find(command_line, "(--edge-skip-compat-layer-relaunch)").empty()) return 3;
  HANDLE calls = HandleIn(command_line, R"(io-pipes=(\d+))");
  HANDLE answers = HandleIn(command_line, R"(io-pipes=\d+,(\d+))");
  Page page;
  std::string call;
  char next = 0;
  for (DWORD count = 0; ReadFile(calls, &next, 1, &count, nullptr) != FALSE;) {
    call += next;
    if (next != 0) continue;
    const std::string answer = page.Answer(std::exchange(call, {}));
    WriteFile(answers, answer.data(), static_cast<DWORD>(answer.size()), &count, nullptr);
  }
  return 0;
}
