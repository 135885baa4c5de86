#include <algorithm>
#include <list>

#include "probe/ring.h"
#include "record/heap_problems.h"
#include "record/linux/launch/browser_socket.h"
#include "record/linux/launch/confinement.h"
#include "record/linux/launch/farewell.h"
#include "record/linux/launch/kill_notices.h"
#include "record/linux/loop/live_recording.h"
#include "record/linux/os/clock.h"
#include "record/linux/os/sockets.h"
#include "record/linux/perfetto/perfetto_service.h"
#include "record/linux/probe/call_probe.h"
#include "record/linux/proc/proc_files.h"
#include "record/runtimes/chromium/chromium.h"
#include "record/runtimes/chromium/chromium_page.h"
#include "record/runtimes/chromium/devtools_heaps.h"
#include "record/runtimes/chromium/navigation_gate.h"
#include "relay/devtools_relay.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kClosedUnread = {
    "js_heap_unread", "Browsers whose pages were closed without a last reading of their heaps",
    "Their JavaScript heaps lack up to their last second. The recorder does not see a close that "
    "comes over the DevTools socket. Give Puppeteer 'pipe: true', and chromedriver "
    "--remote-debugging-pipe."};

// Has V8 send its code to the system's Perfetto service, which is the recorder.
void AskForPerfettoEvents(Launch& launch) {
  // V8 does not report the code that a collection moves, so it must move none.
  launch.MergeFlag(
      "--js-flags",
      "--perfetto-code-logger --interpreted-frames-native-stack --no-compact-code-space", ' ');
  launch.MergeFlag("--enable-features", "EnablePerfettoSystemTracing", ',');
}

class ChromiumRun : public RuntimeRun, private Source {
 public:
  explicit ChromiumRun(const RuntimeSetup& setup)
      : request_(setup.request),
        launch_(setup.launch),
        tell_(setup.tell),
        is_command_(setup.is_command) {
    if (request_.heap_interval) interval_ = RuntimeHeapInterval(*request_.heap_interval);
  }

  // Before any flag is added, so that only the user's own words can be taken for the page.
  void PrepareDevTools() {
    if (!DevToolsPipe::SuitsLaunch(launch_)) return;
    const std::optional<std::string> url = DelayedPage::TakeUrl(launch_);
    if (url || interval_) browsers_.emplace_back(launch_);
    // The zero byte ends a call that the recorder left half written.
    if (interval_)
      farewell_.emplace(browsers_.front().pipe.descriptor(), '\0' + CallsAfterRecorder());
    if (url) page_.emplace(*url, browsers_.front().pipe);
    is_page_pending_ = url.has_value();
  }

  void Listen() {
    const Launch::Quiet quiet(launch_, /*is_quiet=*/!is_command_);
    listener_ = ListenForProducers(launch_);
    if (!is_command_) relay_listener_ = ListenAt(RelayPath());
    if (!is_command_ && interval_) kills_.emplace(launch_);
  }

  std::vector<std::string_view> Telltales() const override {
    if (is_command_) return {};
    return {"/v8_context_snapshot.bin"};
  }

  void Adopt(const Runtime& runtime, Launch& launch, OsId pid) override {
    const bool is_electron =
        &runtime == &kElectronRuntime && !launch.environment.contains("ELECTRON_RUN_AS_NODE");
    if (is_command_ || (&runtime != &kChromiumRuntime && !is_electron) ||
        launch.HasFlag("--version"))
      return;
    has_adopted_ = true;
    AskForPerfettoEvents(launch);
    if (interval_) {
      // It has a heap profiler of its own.
      launch.environment.erase(probe::kSettingsVariable);
      recording_->memory().ExemptFromProbe(pid);
    }
    const bool has_driver =
        launch.HasFlag("--remote-debugging-pipe") || launch.HasFlag("--remote-debugging-port");
    if (is_electron || !(has_driver || interval_) || !DevToolsPipe::SuitsRelay(launch)) return;
    launch.words.insert(launch.words.begin(),
                        {std::string(kRelayProgram), RelayPath(), launch.program});
    launch.program = LibraryFolder() / kRelayProgram;
  }

  std::vector<Source*> Join(LiveRecording& recording) override {
    recording_ = &recording;
    perfetto_.emplace(std::move(listener_),
                      ProducerContext{.trace = recording.trace(),
                                      .session = recording.session(),
                                      .origins = {recording.origin(),
                                                  ReadClock(CLOCK_BOOTTIME) - recording.Now()},
                                      .wants_engine_events = request_.has_engine_events,
                                      .wants_script_texts = request_.keeps_scripts});
    if (interval_) {
      HeapTracker& heaps = recording.memory().heaps();
      perfetto_->AskForHeaps(
          native_heaps_.emplace(recording.trace(), recording.session(), heaps, *interval_));
      js_profiles_.emplace(recording.trace(), heaps);
      if (request_.heap_graph && !request_.heap_graph->marks.empty())
        marks_.emplace(recording.trace(), request_.heap_graph->marks);
      for (Browser& browser : browsers_) FollowHeaps(browser);
    }
    return {this, &*perfetto_};
  }

  // The collection that the last readings cause is not recorded.
  void BeforeEnd(LiveRecording& recording, const Ending& ending) override {
    if (!interval_ || browsers_.empty() || !ending.was_recording || !ending.is_command_running)
      return;
    if (request_.heap_graph) tell_("taking heap snapshots");
    for (Browser& browser : browsers_) browser.heaps->BeginLastVisit(/*patience=*/10 * kSecond);
    recording.Await(GraphSource::kLongestSnapshot, [&] {
      return std::none_of(browsers_.begin(), browsers_.end(),
                          [](const Browser& browser) { return browser.heaps->is_visiting(); });
    });
  }

 private:
  struct Browser {
    explicit Browser(Launch& launch) : pipe(launch) {}
    explicit Browser(Descriptor relay)
        : pid(PeerOf(relay)), pipe(std::make_unique<BrowserSocket>(std::move(relay))) {}

    OsId pid = kUnknownOsId;  // Known if it has a relay.
    DevToolsPipe pipe;
    std::optional<DevToolsHeaps> heaps;
    std::optional<NavigationGate> gate;
  };

  std::string RelayPath() const { return launch_.folder + "/relay"; }

  void Admit(Descriptor relay) {
    Browser& browser = browsers_.emplace_back(std::move(relay));
    browser.gate.emplace(browser.pipe, [this] { return recording_->Now(); });
    if (!interval_) return;
    FollowHeaps(browser);
    browser.pipe.Call("", kHoldMethod, json::Value::object());
  }

  void FollowHeaps(Browser& browser) {
    browser.heaps.emplace(browser.pipe,
                          DevToolsHeaps::Context{.recording = *recording_,
                                                 .isolates = *native_heaps_,
                                                 .profiles = *js_profiles_,
                                                 .interval = *interval_,
                                                 .takes_snapshots = request_.heap_graph.has_value(),
                                                 .marks = marks_ ? &*marks_ : nullptr,
                                                 .folder = launch_.folder},
                          browser_count_++);
  }

  void Dismiss(Browser& browser) {
    if (!browser.heaps) return;
    browser.heaps->Finish();
    problems_.Add(kClosedUnread, browser.gate && !browser.heaps->had_last_visit() ? 1 : 0);
    problems_.Add(kLostJsHeapProfiles, browser.heaps->lost_profiles());
    problems_.Add(kLateJsHeaps, browser.heaps->late_starts());
    problems_.Add(kUnreadJsHeaps, browser.heaps->unanswered_visits(),
                  is_command_ ? launch_.words.front() : "Chromium");
  }

  void Release(TimeNs /*named_until*/) override {
    if (marks_ && !browsers_.empty() && !recording_->has_stopped()) marks_->FindNewMarks();
  }

  void AddPollEntries(std::vector<pollfd>& entries) const override {
    entries.push_back({relay_listener_.get(), POLLIN, 0});
    for (const Browser& browser : browsers_) {
      if (browser.heaps || browser.gate) entries.push_back({browser.pipe.descriptor(), POLLIN, 0});
    }
    if (kills_) kills_->AddPollEntries(entries);
  }

  void Serve(std::span<const pollfd> entries) override {
    if (entries.front().revents != 0) {
      Descriptor relay(accept4(relay_listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (relay.valid()) Admit(std::move(relay));
    }
    if (is_page_pending_ && !recording_->IsOver() &&
        page_->Advance([&] { return AreRenderersReporting(); }))
      StopAwaitingPage();
    if (js_profiles_ && !recording_->has_stopped()) js_profiles_->EndWorkers(recording_->Now());
    browsers_.remove_if([&](Browser& browser) {
      if (browser.heaps) browser.heaps->Serve();
      if (browser.gate) browser.gate->Advance([&] { return AreRenderersReporting(); });
      browser.pipe.Serve();
      if (browser.pipe.is_closed()) Dismiss(browser);
      return browser.pipe.is_closed();
    });
    if (kills_) ReadHeapsBeforeKills();
  }

  void ReadHeapsBeforeKills() {
    const auto heaps_of = [&](OsId pid) -> DevToolsHeaps* {
      for (Browser& browser : browsers_) {
        if (browser.pid == pid) return &*browser.heaps;
      }
      return nullptr;
    };
    kills_->Serve(
        [&](OsId pid) {
          if (DevToolsHeaps* heaps = heaps_of(pid); heaps != nullptr && !recording_->has_stopped())
            heaps->BeginLastVisit(DevToolsHeaps::kDriversPatience);
        },
        [&](OsId pid) { return heaps_of(pid) != nullptr && heaps_of(pid)->is_visiting(); });
  }

  void ReportProblems(ProblemList& problems) override {
    if (native_heaps_) problems.AddAll(native_heaps_->problems());
    problems.AddAll(problems_);
  }

  void Stop(TimeNs time) override {
    if (native_heaps_) native_heaps_->Stop(time);
  }

  void Finish() override {
    StopAwaitingPage();
    kills_.reset();
    for (Browser& browser : browsers_) Dismiss(browser);
    if (marks_) marks_->ReportMissing(recording_->graphs());
    if (!native_heaps_ || (!is_command_ && !has_adopted_)) return;
    const Trace& trace = recording_->trace();
    for (const std::string_view name : {kMallocHeap, kJavaScriptHeap}) {
      const auto is_named = [&](const Heap& heap) { return trace.strings[heap.name] == name; };
      if (std::none_of(trace.heap.heaps.begin(), trace.heap.heaps.end(), is_named))
        recording_->problems().Add(kNoHeapProfiler, 1, name);
    }
  }

  bool AreRenderersReporting() const {
    const std::set<OsId>& pids = recording_->processes().running_pids();
    return std::all_of(pids.begin(), pids.end(), [&](OsId pid) {
      return perfetto_->IsReporting(pid) ||
             CommandLineOf(pid).find("--type=renderer") == std::string::npos;
    });
  }

  void StopAwaitingPage() {
    if (std::exchange(is_page_pending_, false) && !page_->was_opened())
      tell_(fmt::format("the browser was never ready to open {}", page_->url()));
  }

  const RecordRequest& request_;
  Launch& launch_;
  const Tell& tell_;
  bool is_command_;
  bool has_adopted_ = false;
  std::optional<uint64_t> interval_;  // If heaps are recorded.
  Descriptor listener_;
  Descriptor relay_listener_;
  LiveRecording* recording_ = nullptr;
  std::optional<ProducerHeaps> native_heaps_;
  std::optional<PerfettoService> perfetto_;
  std::optional<v8::HeapProfiles> js_profiles_;
  std::optional<WantedMarks> marks_;
  std::list<Browser> browsers_;  // Those that we have a pipe to.
  uint64_t browser_count_ = 0;
  std::optional<Farewell> farewell_;
  std::optional<KillNotices> kills_;
  std::optional<DelayedPage> page_;
  bool is_page_pending_ = false;
  ProblemList problems_;
};

}  // namespace

std::unique_ptr<RuntimeRun> StartChromium(const RuntimeSetup& setup) {
  auto run = std::make_unique<ChromiumRun>(setup);
  if (setup.is_command) {
    run->PrepareDevTools();
    AskForPerfettoEvents(setup.launch);
    // It leaves folders there when a signal ends it. A package has a /tmp of its own.
    if (!setup.is_confined) setup.launch.ReplaceVariable("TMPDIR", setup.launch.folder);
    GiveChromiumProfile(setup.launch);
    if ((setup.user ? setup.user->uid : geteuid()) == 0 && !setup.launch.HasFlag("--no-sandbox")) {
      run->set_advice(
          "Chromium does not start as root while it has its sandbox; name another user with "
          "--user");
    }
  }
  run->Listen();
  return run;
}

std::unique_ptr<RuntimeRun> StartElectron(const RuntimeSetup& setup) {
  auto run = std::make_unique<ChromiumRun>(setup);
  AskForPerfettoEvents(setup.launch);
  run->Listen();
  return run;
}

std::optional<Finding> DiagnoseChromium() {
  const std::optional<std::string> path =
      FindAnyProgram({"chromium", "chromium-browser", "google-chrome"});
  if (!path) return std::nullopt;
  if (geteuid() == 0) {
    return Finding{"Chromium", Finding::Verdict::kLimited,
                   *path + " does not start as root while it has its sandbox.",
                   "Name another user with --user. Under sudo, it runs as you."};
  }
  if (const std::optional<Confinement> package = Confinement::Of(Launch::Of({*path}))) {
    return Finding{
        "Chromium", Finding::Verdict::kLimited,
        fmt::format(
            "{} is {}. It names its JavaScript as the command, but not under a test driver.", *path,
            package->Describe()),
        std::string(kUnconfinedBuild)};
  }
  const bool uses_setuid_helper = KernelSetting("unprivileged_userns_clone") == 0 ||
                                  KernelSetting("apparmor_restrict_unprivileged_userns") == 1;
  if (!uses_setuid_helper) {
    return Finding{
        "Chromium", Finding::Verdict::kYes,
        *path + " names its JavaScript and Wasm if 'record' or a recorded script starts it."};
  }
  return Finding{"Chromium", Finding::Verdict::kLimited,
                 "User namespaces are restricted. If " + *path +
                     " falls back on its setuid sandbox, the kernel hides its renderers.",
                 "Run: sudo sysctl kernel.unprivileged_userns_clone=1 "
                 "kernel.apparmor_restrict_unprivileged_userns=0"};
}

}  // namespace tracelode::record
