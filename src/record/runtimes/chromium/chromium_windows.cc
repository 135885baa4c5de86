#include "record/runtimes/chromium/chromium.h"

#include "record/heap_problems.h"
#include "record/runtimes/chromium/chromium_etw.h"
#include "record/runtimes/chromium/chromium_js_heap.h"
#include "record/runtimes/chromium/chromium_page.h"
#include "record/windows/runtime_run_windows.h"
#include "record/windows/win32/machine_windows.h"

namespace tracelode::record {
namespace {

// Has the browser sample its JavaScript heaps, and saves the readings.
class ChromiumHeapRun : public RuntimeRun, private IsolateProfileSink {
 public:
  explicit ChromiumHeapRun(const RuntimeSetup& setup) : files_(setup.files) {
    if (!DevToolsPipe::SuitsLaunch(setup.launch)) return;
    // The page waits, so that the profiler sees its first allocations.
    const std::optional<std::string> url = DelayedPage::TakeUrl(setup.launch);
    pipe_.emplace(setup.launch);
    heaps_.emplace(
        *pipe_, static_cast<IsolateProfileSink&>(*this),
        ChromiumJsHeap::Options{.interval = RuntimeHeapInterval(*setup.request.heap_interval)});
    if (url) page_.emplace(*url, *pipe_);
    is_page_pending_ = url.has_value();
  }

  void Advance() override {
    if (!pipe_) return;
    if (is_page_pending_) is_page_pending_ = !page_->Advance([] { return true; });
    heaps_->Advance();
    pipe_->Serve();
  }

  void ReadAtEnd(bool is_command_running) override {
    if (!heaps_ || !is_command_running) return;
    heaps_->AskForLastReadings();
    lacks_last_reading_ = !Await(std::chrono::seconds(10), [&] {
      pipe_->Serve();
      return heaps_->TakeLastReadings();
    });
  }

  void ReportProblems(ProblemList& problems) const override {
    problems.Add(kNoHeapProfiler, has_any_profile_ ? 0 : 1, kJavaScriptHeap);
    problems.Add(kUnreadJsHeaps, has_any_profile_ && lacks_last_reading_ ? 1 : 0);
    if (!heaps_) return;
    problems.Add(kLostJsHeapProfiles, heaps_->lost_profiles());
    problems.Add(kLateJsHeaps, heaps_->late_starts());
  }

 private:
  TimeNs Now() const override { return static_cast<TimeNs>(ReadPerformanceCounter()); }
  bool Knows(const std::string& tag) const override { return !tag.empty(); }
  void Add(const IsolateProfile& reading) override {
    if (reading.profile.empty()) return;
    has_any_profile_ = true;
    files_.SaveChromiumProfile(reading.tag, reading.isolate, reading.time, reading.profile);
  }

  RuntimeFilesForEtw& files_;
  std::optional<DevToolsPipe> pipe_;
  std::optional<DelayedPage> page_;
  std::optional<ChromiumJsHeap> heaps_;
  bool is_page_pending_ = false;
  bool has_any_profile_ = false;
  bool lacks_last_reading_ = false;
};

}  // namespace

std::unique_ptr<RuntimeRun> StartChromium(const RuntimeSetup& setup) {
  // Before any flag is added, so that only the user's own words can be taken for the page.
  std::unique_ptr<RuntimeRun> run;
  if (setup.request.heap_interval) run = std::make_unique<ChromiumHeapRun>(setup);
  PrepareChromiumForEtw(setup.request, /*is_browser_itself=*/true, setup.launch);
  return run;
}

std::unique_ptr<RuntimeRun> StartElectron(const RuntimeSetup& setup) {
  PrepareChromiumForEtw(setup.request, /*is_browser_itself=*/false, setup.launch);
  return nullptr;
}

}  // namespace tracelode::record
