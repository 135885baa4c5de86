#include "record/runtimes/chromium/browser_pipe.h"

#include <fmt/core.h>

#include "base/os/win32_windows.h"

namespace tracelode::record {
namespace {

struct InheritedPipe {
  InheritedPipe() {
    constexpr DWORD kBytes = 1 << 20;
    SECURITY_ATTRIBUTES inherited = {sizeof(inherited), nullptr, TRUE};
    HANDLE read_end = nullptr;
    HANDLE write_end = nullptr;
    if (!CreatePipe(&read_end, &write_end, &inherited, kBytes)) ThrowWindowsError("make a pipe");
    reader = OwnedHandle(read_end);
    writer = OwnedHandle(write_end);
  }

  OwnedHandle reader;
  OwnedHandle writer;
};

class BrowserHandles : public BrowserPipe {
 public:
  explicit BrowserHandles(Launch& launch) {
    DWORD mode = PIPE_NOWAIT;
    SetNamedPipeHandleState(calls_.writer.get(), &mode, nullptr, nullptr);
    // An inherited handle keeps its value.
    launch.AddFlags(
        {fmt::format("--remote-debugging-io-pipes={},{}", HandleToULong(calls_.reader.get()),
                     HandleToULong(answers_.writer.get()))});
  }

  size_t Read(std::span<char> buffer) override {
    DWORD count = 0;
    HANDLE pipe = answers_.reader.get();
    const bool has_any = PeekNamedPipe(pipe, nullptr, 0, nullptr, &count, nullptr) && count > 0;
    return has_any &&
                   ReadFile(pipe, buffer.data(), static_cast<DWORD>(buffer.size()), &count, nullptr)
               ? count
               : 0;
  }

  size_t Write(std::string_view bytes) override {
    DWORD count = 0;
    return WriteFile(calls_.writer.get(), bytes.data(), static_cast<DWORD>(bytes.size()), &count,
                     nullptr)
               ? count
               : 0;
  }

 private:
  InheritedPipe calls_;
  InheritedPipe answers_;
};

}  // namespace

std::unique_ptr<BrowserPipe> OpenBrowserPipe(Launch& launch) {
  return std::make_unique<BrowserHandles>(launch);
}

}  // namespace tracelode::record
