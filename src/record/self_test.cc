// Records the workload of self_test/, and compares the file with what that is known to do.

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "base/error.h"
#include "base/os/system.h"
#include "base/text/paths.h"
#include "base/text/units.h"
#include "formats/load_trace.h"
#include "record/diagnosis.h"
#include "record/machine.h"
#include "record/recorder.h"
#include "record/runtimes/runtime.h"
#include "record/self_test/known_work.h"
#include "trace/model/region_map.h"

namespace tracelode::record {
namespace {

class SelfTestJudge {
 public:
  explicit SelfTestJudge(const Trace& trace) : trace_(trace) {}

  std::vector<Finding> Judge() {
    JudgeSamples();
    JudgeWait();
    JudgeMemory();
    return findings_;
  }

 private:
  bool Has(StackIndex stack, std::string_view function) const {
    for (; stack.valid(); stack = trace_.stacks.parent(stack)) {
      const FrameIndex index = trace_.stacks.last(stack);
      const Frame& frame = trace_.frames[index];
      const PlaceIndex place = trace_.symbols.of_frame.GetOrDefault(index);
      StringIndex name = place.valid() ? trace_.symbols.places[place].function : StringIndex();
      if (frame.type() == Frame::Type::kJit) name = trace_.jit_functions[frame.jit_function()].name;
      if (trace_.strings[name] == function) return true;
    }
    return false;
  }

  void Expect(std::string topic, std::string_view what, int64_t found, int64_t expected,
              int64_t tolerance, std::string remedy) {
    const bool holds = std::abs(found - expected) <= tolerance;
    findings_.push_back({std::move(topic), holds ? Finding::Verdict::kYes : Finding::Verdict::kNo,
                         fmt::format("{} {}; {}{} expected.", FormatCount(found), what,
                                     tolerance > 0 ? "about " : "", FormatCount(expected)),
                         holds ? "" : std::move(remedy)});
  }

  void JudgeSamples() {
    int64_t named = 0;
    int64_t with_caller = 0;
    for (const StackIndex stack : trace_.samples.stack) {
      if (!Has(stack, known_work::kGeneratedFunction)) continue;
      ++named;
      with_caller += Has(stack, "SelfTestSpin") ? 1 : 0;
    }
    constexpr int64_t kExpected = known_work::kSpinMilliseconds * kUsualRate / 1000;
    Expect("Samples and JIT names", "samples are in the generated function", named, kExpected,
           kExpected / 3,
           "A virtual machine may have no timer for samples, and a virus scanner may block them.");
    Expect("Stacks and native names", "of them have its caller", with_caller,
           named > 0 ? named : kExpected, named / 10, "See 'tracelode doctor'.");
  }

  void JudgeWait() {
    TimeNs marked = 0;
    for (const Marker& marker : trace_.markers.rows) {
      if (trace_.strings[marker.name] == known_work::kSleepMarker)
        marked += marker.time.end - marker.time.begin;
    }
    TimeNs waited = 0;
    for (size_t row = 0; row < trace_.waits.size(); ++row) {
      const Wait wait = trace_.waits[row];
      if (Has(wait.stack, "SelfTestSleep")) waited += wait.end - wait.begin;
    }
    constexpr int64_t kExpected = known_work::kSleepMilliseconds;
    Expect("Markers", "ms are inside the marker", marked / kMillisecond, kExpected, kExpected / 2,
           "The instrumentation library did not report, or the machine is very busy.");
    Expect("Waits", "ms are spent in the sleeping function", waited / kMillisecond, kExpected,
           kExpected / 2, "See 'tracelode doctor'.");
  }

  void JudgeMemory() {
    const auto bytes_under = [&](std::string_view function) {
      int64_t bytes = 0;
      for (size_t row = 0; row < trace_.heap.blocks.size(); ++row) {
        const HeapBlock block = trace_.heap.blocks[row];
        if (Has(trace_.heap.sites[block.site].stack, function))
          bytes += static_cast<int64_t>(block.size);
      }
      return bytes;
    };
    Expect("--heap", "bytes come from malloc", bytes_under("SelfTestAllocate"),
           known_work::kBlockCount * known_work::kBlockBytes, 0,
           "Other recordings work without it.");
    Expect("Reported heaps", "bytes are in the program's own heap", bytes_under("SelfTestReport"),
           known_work::kReportedBytes, 0, "Other recordings work without them.");

    RegionMap regions;
    for (const VmEvent& event : trace_.vm.events) regions.Apply(event);
    int64_t reserved = 0;
    regions.ForEach([&](AddressRange addresses, const RegionMap::Pages& pages) {
      if (Has(pages.reserver.stack, "SelfTestReserve"))
        reserved += static_cast<int64_t>(addresses.size());
    });
    Expect("--vm", "bytes are reserved at the end", reserved, known_work::kReservedBytes, 0,
           "Other recordings work without it.");
    const bool has_resident = std::any_of(
        trace_.counters.counters.begin(), trace_.counters.counters.end(),
        [&](const Counter& counter) { return trace_.strings[counter.name] == kResidentCounter; });
    Expect("Counters", "counter of resident memory", has_resident, 1, 0,
           "Other data does not need it.");
  }

  const Trace& trace_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> RunSelfTest(const Tell& tell, Progress& progress) {
  const std::filesystem::path workload =
      AsPath(OwnProgramPath()).parent_path().parent_path() / "lib" / "tracelode" /
      (kRecordsThroughEtw ? "tracelode-self-test.exe" : "tracelode-self-test");
  const std::filesystem::path output =
      AsPath(TemporaryFolder()) /
      fmt::format("tracelode-self-test-{:08x}.tlode", std::random_device()());
  const RecordRequest request = {.command = {PathText(workload)},
                                 .output = PathText(output),
                                 .runtime = &kNoRuntime,
                                 .records_vm = true,
                                 .heap_interval = 0,
                                 .symbols = MakeSymbolPath({}, progress)};
  const RecordResult result = Record(
      request, [](std::string_view /*it changes nothing*/) {}, progress);
  std::vector<Finding> findings = SelfTestJudge(LoadTrace({request.output}, progress)).Judge();
  if (result.status != 0) {
    findings.push_back({"The workload", Finding::Verdict::kNo,
                        fmt::format("It ended with status {}.", result.status)});
  }
  if (std::all_of(findings.begin(), findings.end(), [](const Finding& finding) {
        return finding.verdict == Finding::Verdict::kYes;
      })) {
    std::filesystem::remove(output);
  } else {
    tell(fmt::format("kept {}; 'tracelode info' lists its problems", request.output));
  }
  return findings;
}

}  // namespace tracelode::record
