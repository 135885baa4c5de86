#include <algorithm>

#include "base/text/glob.h"
#include "formats/v8/heap_profile.h"
#include "record/heap_problems.h"
#include "record/linux/loop/live_recording.h"
#include "record/linux/os/clock.h"
#include "record/linux/os/descriptor.h"
#include "record/linux/perfetto/perfetto_service.h"
#include "record/linux/proc/proc_files.h"
#include "record/runtimes/chromium/chromium.h"
#include "record/runtimes/chromium/chromium_graphs.h"
#include "record/runtimes/chromium/chromium_js_heap.h"
#include "record/runtimes/chromium/chromium_page.h"

namespace tracelode::record {
namespace {

// Has V8 send its code to the system's Perfetto service, which is the recorder.
void AskForPerfettoEvents(Launch& launch) {
  // V8 does not report the code that a collection moves, so it must move none.
  launch.MergeFlag(
      "--js-flags",
      "--perfetto-code-logger --interpreted-frames-native-stack --no-compact-code-space", ' ');
  launch.MergeFlag("--enable-features", "EnablePerfettoSystemTracing", ',');
}

class ChromiumRun : public RuntimeRun, private Source, private IsolateProfileSink {
 public:
  explicit ChromiumRun(const RuntimeSetup& setup)
      : launch_(setup.launch),
        tell_(setup.tell),
        graph_request_(setup.request.heap_graph),
        wants_engine_events_(setup.request.has_engine_events),
        wants_script_texts_(setup.request.keeps_scripts) {
    if (setup.is_command && setup.request.heap_interval)
      interval_ = RuntimeHeapInterval(*setup.request.heap_interval);
  }

  // Before any flag is added, so that only the user's own words can be taken for the page.
  void PrepareDevTools() {
    if (!DevToolsPipe::SuitsLaunch(launch_)) return;
    const std::optional<std::string> url = DelayedPage::TakeUrl(launch_);
    if (url || interval_) pipe_.emplace(launch_);
    if (url) page_.emplace(*url, *pipe_);
    is_page_pending_ = url.has_value();
  }

  void Listen() { listener_ = ListenForProducers(launch_); }

  std::vector<Source*> Join(LiveRecording& recording) override {
    recording_ = &recording;
    perfetto_.emplace(std::move(listener_),
                      ProducerContext{.trace = recording.trace(),
                                      .session = recording.session(),
                                      .origins = {recording.origin(),
                                                  ReadClock(CLOCK_BOOTTIME) - recording.Now()},
                                      .wants_engine_events = wants_engine_events_,
                                      .wants_script_texts = wants_script_texts_});
    if (interval_) {
      HeapTracker& heaps = recording.memory().heaps();
      perfetto_->AskForHeaps(
          native_heaps_.emplace(recording.trace(), recording.session(), heaps, *interval_));
      js_profiles_.emplace(recording.trace(), heaps);
      if (pipe_) js_heaps_.emplace(*pipe_, static_cast<IsolateProfileSink&>(*this), *interval_);
      if (pipe_ && graph_request_) graphs_.emplace(*pipe_, launch_.folder, recording.graphs());
    }
    return {this, &*perfetto_};
  }

  // The collection that the last readings cause is not recorded.
  void BeforeEnd(LiveRecording& recording, const Ending& ending) override {
    if (!js_heaps_ || !ending.was_recording || !ending.is_command_running) return;
    js_heaps_->AskForLastReadings();
    if (!recording.Await(10 * kSecond, [&] { return js_heaps_->TakeLastReadings(); }))
      recording.problems().Add(kUnreadJsHeaps, 1, launch_.words.front());
    if (graphs_) TakeLastSnapshots();
  }

 private:
  void TakeLastSnapshots() {
    tell_("taking heap snapshots");
    AwaitSnapshots();
    for (const auto& [tag, session] : js_heaps_->SessionsByTag()) {
      graphs_->Take(session,
                    {.time = Now(), .thread = native_heaps_->ThreadOfIsolate(tag), .name = "end"});
    }
    AwaitSnapshots();
  }

  void AwaitSnapshots() {
    const TimeNs deadline = Now() + 10 * kSecond;
    recording_->Await(GraphSource::kLongestSnapshot, [&] {
      return !graphs_->is_busy() || (Now() > deadline && !graphs_->has_answering_page());
    });
    graphs_->GiveUp();
  }

  void FindWantedMarks() {
    const Trace& trace = recording_->trace();
    for (const Marker& marker : trace.markers.rows) {
      if (marker.is_interval || trace.strings[marker.provider] != kUserTimingProvider) continue;
      const auto matches = [&](const std::string& glob) {
        return MatchesGlob(trace.strings[marker.name], glob);
      };
      if (std::any_of(graph_request_->marks.begin(), graph_request_->marks.end(), matches) &&
          seen_marks_.emplace(marker.thread, marker.time.begin).second)
        pending_marks_.push_back(marker);
    }
  }

  void Release(TimeNs /*named_until*/) override {
    if (!graphs_ || graph_request_->marks.empty() || recording_->has_stopped()) return;
    FindWantedMarks();
    if (pending_marks_.empty()) return;
    js_heaps_->VisitSoon();
    for (const auto& [tag, session] : js_heaps_->SessionsByTag()) {
      const ThreadIndex thread = native_heaps_->ThreadOfIsolate(tag);
      const auto mark = std::find_if(pending_marks_.begin(), pending_marks_.end(),
                                     [&](const Marker& marker) { return marker.thread == thread; });
      if (mark == pending_marks_.end() || graphs_->IsTaking(session)) continue;
      graphs_->Take(session, {.time = Now(),
                              .thread = thread,
                              .name = std::string(recording_->trace().strings[mark->name])});
      pending_marks_.erase(mark);
    }
  }

  void AddPollEntries(std::vector<pollfd>& entries) const override {
    if (graphs_ && graphs_->is_busy()) entries.push_back({pipe_->descriptor(), POLLIN, 0});
  }

  void Serve(std::span<const pollfd> /*entries*/) override {
    if (is_page_pending_ && !recording_->IsOver() &&
        page_->Advance([&] { return AreRenderersReporting(); }))
      StopAwaitingPage();
    if (js_heaps_ && !recording_->has_stopped()) {
      js_heaps_->Advance();
      js_profiles_->EndWorkers(Now());
    }
    if (pipe_) pipe_->Serve();
  }

  void ReportProblems(ProblemList& problems) override {
    if (native_heaps_) problems.AddAll(native_heaps_->problems());
    if (js_heaps_) problems.Add(kLostJsHeapProfiles, js_heaps_->lost_profiles());
  }

  void Stop(TimeNs time) override {
    if (native_heaps_) native_heaps_->Stop(time);
  }

  void Finish() override {
    StopAwaitingPage();
    if (graphs_) graphs_->GiveUp();
    for (const Marker& mark : pending_marks_)
      recording_->graphs().NoteMissing(
          fmt::format("a page at '{}'", recording_->trace().strings[mark.name]));
    if (!native_heaps_) return;
    const Trace& trace = recording_->trace();
    for (const std::string_view name : {kMallocHeap, kJavaScriptHeap}) {
      const auto is_named = [&](const Heap& heap) { return trace.strings[heap.name] == name; };
      if (std::none_of(trace.heap.heaps.begin(), trace.heap.heaps.end(), is_named))
        recording_->problems().Add(kNoHeapProfiler, 1, name);
    }
  }

  TimeNs Now() const override { return recording_->Now(); }
  bool Knows(const std::string& tag) const override {
    return native_heaps_->ThreadOfIsolate(tag).valid();
  }
  // The last ones count as made at the recording's end.
  void Add(const IsolateProfile& reading) override {
    const TimeNs time = std::min(reading.time, recording_->end() - 1);
    const v8::HeapOwner owner = {native_heaps_->ThreadOfIsolate(reading.tag), reading.isolate,
                                 *interval_};
    js_profiles_->Add(reading.profile, time, owner);
    if (reading.blink_bytes) js_profiles_->AddBlinkHeap(*reading.blink_bytes, time, owner);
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

  Launch& launch_;
  const Tell& tell_;
  const std::optional<HeapGraphRequest>& graph_request_;
  bool wants_engine_events_;
  bool wants_script_texts_;
  std::optional<uint64_t> interval_;  // If heaps are recorded.
  Descriptor listener_;
  LiveRecording* recording_ = nullptr;
  std::optional<DevToolsPipe> pipe_;
  std::optional<DelayedPage> page_;
  bool is_page_pending_ = false;
  std::optional<ProducerHeaps> native_heaps_;
  std::optional<PerfettoService> perfetto_;
  std::optional<v8::HeapProfiles> js_profiles_;
  std::optional<ChromiumJsHeap> js_heaps_;
  std::optional<ChromiumGraphs> graphs_;
  std::set<std::pair<ThreadIndex, TimeNs>> seen_marks_;
  std::vector<Marker> pending_marks_;  // Each is to get a snapshot.
};

}  // namespace

std::unique_ptr<RuntimeRun> StartChromium(const RuntimeSetup& setup) {
  auto run = std::make_unique<ChromiumRun>(setup);
  if (setup.is_command) {
    run->PrepareDevTools();
    AskForPerfettoEvents(setup.launch);
    // It leaves folders there when a signal ends it.
    setup.launch.ReplaceVariable("TMPDIR", setup.launch.folder);
    GiveChromiumProfile(setup.launch);
    if (setup.runs_as_root && !setup.launch.HasFlag("--no-sandbox")) {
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

}  // namespace tracelode::record
