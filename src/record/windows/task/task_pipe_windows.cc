#include "record/windows/task/task_pipe_windows.h"

#include <fmt/core.h>

#include <array>
#include <future>
#include <thread>

#include "base/error.h"
#include "record/windows/win32/security_windows.h"

namespace tracelode::record {
namespace {

using namespace std::chrono_literals;

constexpr const wchar_t* kPipeName = LR"(\\.\pipe\tracelode-recorder)";
// Neither side ever has this much to say, so a write does not wait.
constexpr DWORD kPipeBytes = 64 << 10;

class PipeLine : public TaskLine {
 public:
  explicit PipeLine(OwnedHandle pipe) : pipe_(std::move(pipe)) {}

  void Send(const std::string& line) override {
    const std::string text = line + '\n';
    DWORD written = 0;
    WriteFile(pipe_.get(), text.data(), static_cast<DWORD>(text.size()), &written, nullptr);
  }

  std::optional<std::string> Receive(std::chrono::milliseconds patience) override {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (received_.find('\n') == std::string::npos) {
      if (ReadMore()) continue;
      if (!is_open_ || std::chrono::steady_clock::now() >= deadline) return std::nullopt;
      std::this_thread::sleep_for(20ms);
    }
    std::string line = received_.substr(0, received_.find('\n'));
    received_.erase(0, line.size() + 1);
    return line;
  }

  bool is_open() const override { return is_open_; }

 private:
  bool ReadMore() {
    DWORD count = 0;
    is_open_ = is_open_ && total_ < kPipeBytes &&
               PeekNamedPipe(pipe_.get(), nullptr, 0, nullptr, &count, nullptr);
    std::array<char, 4096> buffer{};
    if (!is_open_ || count == 0 ||
        !ReadFile(pipe_.get(), buffer.data(), buffer.size(), &count, nullptr))
      return false;
    received_.append(buffer.data(), count);
    total_ += count;
    return true;
  }

  OwnedHandle pipe_;
  std::string received_;
  size_t total_ = 0;
  bool is_open_ = true;
};

// Whoever has made the pipe may learn who we are, but not act as us.
OwnedHandle OpenTaskPipe() {
  return OwnedHandle(CreateFileW(kPipeName, GENERIC_READ | FILE_WRITE_DATA, 0, nullptr,
                                 OPEN_EXISTING, SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION,
                                 nullptr));
}

}  // namespace

std::unique_ptr<TaskLine> AwaitAccount(const std::string& account_sid) {
  // To read and write, but not to make another instance.
  constexpr DWORD kRights = FILE_GENERIC_READ | FILE_WRITE_DATA;
  SecurityAttributes security(
      fmt::format("D:P(A;;GA;;;SY)(A;;GA;;;BA)(A;;{:#x};;;{})", kRights, account_sid));
  OwnedHandle pipe(CreateNamedPipeW(kPipeName, PIPE_ACCESS_DUPLEX | FILE_FLAG_FIRST_PIPE_INSTANCE,
                                    PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, 1, kPipeBytes,
                                    kPipeBytes, 0, security.get()));
  if (!pipe.valid()) ThrowWindowsError("make the task's pipe");
  const std::future<void> connected =
      std::async(std::launch::async, [&] { ConnectNamedPipe(pipe.get(), nullptr); });
  if (connected.wait_for(30s) == std::future_status::timeout) {
    // That call has no time limit, so we end it by connecting.
    const OwnedHandle own_end = OpenTaskPipe();
    connected.wait();
    if (own_end.valid()) return nullptr;
  }
  return std::make_unique<PipeLine>(std::move(pipe));
}

std::unique_ptr<TaskLine> ConnectToTask() {
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  for (;; std::this_thread::sleep_for(50ms)) {
    OwnedHandle pipe = OpenTaskPipe();
    if (pipe.valid() && !HasTrustedOwner(pipe.get()))
      throw Error("another account's program has taken the name of the scheduled task's pipe");
    if (pipe.valid()) return std::make_unique<PipeLine>(std::move(pipe));
    const DWORD code = GetLastError();
    if (code == ERROR_ACCESS_DENIED)
      throw Error("the scheduled task was installed for another account");
    if (std::chrono::steady_clock::now() < deadline) continue;
    throw Error(
        code == ERROR_PIPE_BUSY
            ? "the scheduled task is busy with another recording"
            : "the scheduled task did not answer; 'tracelode doctor' checks its installation");
  }
}

}  // namespace tracelode::record
