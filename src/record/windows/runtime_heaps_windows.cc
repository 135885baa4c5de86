#include "record/windows/runtime_heaps_windows.h"

#include <algorithm>

#include "base/os/win32_windows.h"
#include "record/heap_problems.h"
#include "record/runtimes/node/node_heaps.h"
#include "record/windows/win32/machine_windows.h"

namespace tracelode::record {
namespace {

bool AwaitReadings(std::chrono::seconds patience, const std::function<bool()>& have_come) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (; !have_come(); Sleep(10)) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
  }
  return true;
}

bool IsProcessRunning(OsId pid) {
  const OwnedHandle process(OpenProcess(SYNCHRONIZE, FALSE, static_cast<DWORD>(pid)));
  return process.valid() && WaitForSingleObject(process.get(), 0) == WAIT_TIMEOUT;
}

}  // namespace

RuntimeHeaps::RuntimeHeaps(Runtime runtime, uint64_t interval, RuntimeFilesForEtw& files,
                           Launch& launch)
    : runtime_(runtime), files_(files), folder_(launch.folder) {
  if (runtime != Runtime::kChromium || !DevToolsPipe::SuitsLaunch(launch)) return;
  // The page waits, so that the profiler sees its first allocations.
  const std::optional<std::string> url = DelayedPage::TakeUrl(launch);
  pipe_.emplace(launch);
  chromium_.emplace(*pipe_, static_cast<IsolateProfileSink&>(*this), RuntimeHeapInterval(interval));
  if (url) page_.emplace(*url, *pipe_);
  is_page_pending_ = url.has_value();
}

void RuntimeHeaps::Advance() {
  if (!pipe_) return;
  if (is_page_pending_) is_page_pending_ = !page_->Advance([] { return true; });
  chromium_->Advance();
  pipe_->Serve();
}

void RuntimeHeaps::ReadAtEnd(bool is_command_running) {
  if (runtime_ == Runtime::kNode) {
    AskNodeForLastReadings(folder_);
    AwaitReadings(std::chrono::seconds(5), [&] {
      const std::vector<OsId> pids = files_.NodesOwingReadings();
      return std::none_of(pids.begin(), pids.end(), IsProcessRunning);
    });
  }
  if (!chromium_ || !is_command_running) return;
  chromium_->AskForLastReadings();
  lacks_last_reading_ = !AwaitReadings(std::chrono::seconds(10), [&] {
    pipe_->Serve();
    return chromium_->TakeLastReadings();
  });
}

void RuntimeHeaps::ReportProblems(ProblemList& problems) const {
  if (runtime_ != Runtime::kChromium) return;
  problems.Add(kNoHeapProfiler, has_any_profile_ ? 0 : 1, kJavaScriptHeap);
  problems.Add(kUnreadJsHeaps, has_any_profile_ && lacks_last_reading_ ? 1 : 0);
  if (chromium_) problems.Add(kLostJsHeapProfiles, chromium_->lost_profiles());
}

TimeNs RuntimeHeaps::Now() const {
  return static_cast<TimeNs>(ReadPerformanceCounter());
}

void RuntimeHeaps::Add(const IsolateProfile& reading) {
  if (!reading.profile.is_object()) return;
  has_any_profile_ = true;
  files_.SaveChromiumProfile(
      reading.tag, reading.isolate, reading.time,
      reading.profile.dump(-1, ' ', /*ensure_ascii=*/true, json::Value::error_handler_t::replace));
}

}  // namespace tracelode::record
