#include <fmt/core.h>

#include <random>

#include "formats/perf/linux_calls.h"
#include "support/harness.h"
#include "support/memory_reports.h"
#include "support/symbols/sample_library.h"

// Random calls go to the real trackers, and to a model that keeps each page on its own.
namespace tracelode::test {
namespace {

constexpr uint64_t kPage = 4096;
constexpr uint64_t kFirstAddress = 0x10000;
constexpr size_t kPageCount = 512;
constexpr int kSteps = 300;
constexpr int kStepsPerCheck = 50;

uint64_t AddressOf(size_t page) {
  return kFirstAddress + page * kPage;
}

// Callers are numbered from 1, and 0 is none.
struct ModelPage {
  int reserver = 0;
  int committer = 0;
  bool is_discarded = false;
};

struct Model {
  std::vector<ModelPage> pages = std::vector<ModelPage>(kPageCount);

  std::span<ModelPage> At(size_t first, size_t count) {
    return std::span(pages).subspan(first, count);
  }
  bool AreAll(size_t first, size_t count, bool are_mapped) {
    if (first + count > kPageCount) return false;
    const std::span<ModelPage> some = At(first, count);
    return std::all_of(some.begin(), some.end(),
                       [&](const ModelPage& page) { return (page.reserver != 0) == are_mapped; });
  }
  void Set(size_t first, size_t count, ModelPage value) {
    for (ModelPage& page : At(first, count)) page = value;
  }
  void Commit(size_t first, size_t count, int caller) {
    for (ModelPage& page : At(first, count))
      page.committer = page.committer == 0 ? caller : page.committer;
  }
  void Decommit(size_t first, size_t count) {
    for (ModelPage& page : At(first, count)) page = {page.reserver};
  }
  void Discard(size_t first, size_t count) {
    for (ModelPage& page : At(first, count)) page.is_discarded = page.committer != 0;
  }
};

void ExpectAgreement(const Files& trace, int step, const Model& model, size_t granule_pages,
                     OsId pid = 100) {
  Counts reserved;
  Counts committed;
  Counts totals = {
      {"discarded", 0}, {"free", 0}, {"unusable", 0}, {"largest_free", 0}, {"hole_count", 0}};
  int64_t hole = 0;
  for (size_t number = 0; number < kPageCount; ++number) {
    const ModelPage& page = model.pages[number];
    if (page.reserver != 0) reserved[fmt::format("app ({});{:#x}", pid, page.reserver)] += kPage;
    if (page.committer != 0) committed[fmt::format("app ({});{:#x}", pid, page.committer)] += kPage;
    totals["discarded"] += page.is_discarded ? kPage : 0;
    const bool is_usable = page.reserver == 0 && (hole > 0 || number % granule_pages == 0);
    totals["free"] += page.reserver == 0 ? kPage : 0;
    totals["unusable"] += page.reserver == 0 && !is_usable ? kPage : 0;
    totals["hole_count"] += is_usable && hole == 0 ? 1 : 0;
    hole = is_usable ? hole + kPage : 0;
    totals["largest_free"] = std::max(totals["largest_free"], hole);
  }

  const auto with = [&](Words options) {
    options.insert(options.end(), {"--no-symbols", "--process", std::to_string(pid), "--to",
                                   fmt::format("{}.5ms", step)});
    return options;
  };
  EXPECT_EQ(trace.Folded(with({"--metric", "vm-reserved"})), reserved) << step;
  EXPECT_EQ(trace.Folded(with({"--metric", "vm-committed"})), committed) << step;
  const Json space = SpaceOf(trace, with({"--space", std::to_string(AddressOf(kPageCount))}));
  for (const auto& [key, expected] : totals)
    EXPECT_EQ(space[key], expected) << key << " at " << step;
  const Json counters = trace.Report(with({"--counters"}))["counters"];
  // A counter has only some of its values, but always the last.
  if (step == kSteps) {
    EXPECT_EQ(FindBy(counters, "name", "vm-reserved")["end"], Sum(reserved));
    EXPECT_EQ(FindBy(counters, "name", "vm-committed")["end"], Sum(committed));
  }
}

// Changes the model as the kernel would, and returns what a tracepoint would show.
perf::LinuxCall RandomLinuxCall(std::mt19937& random, int caller, Model& model) {
  constexpr int64_t kNoMemory = -12;
  const size_t count = 1 + random() % 24;
  const size_t first = random() % (kPageCount - count);
  const uint64_t address = AddressOf(first);
  const uint64_t size = count * kPage - random() % kPage;
  const uint64_t protection = random() % 3;
  switch (random() % 7) {
    case 0:
    case 1:
      model.Set(first, count, {caller, protection == 0 ? 0 : caller});
      return {perf::kMmapCall, {0, size, protection}, static_cast<int64_t>(address)};
    case 2:
      model.Set(first, count, {});
      return {perf::kMunmapCall, {address, size}};
    case 3:
    case 4:
      if (!model.AreAll(first, count, true))
        return {perf::kMprotectCall, {address, size, protection}, kNoMemory};
      protection == 0 ? model.Decommit(first, count) : model.Commit(first, count, caller);
      return {perf::kMprotectCall, {address, size, protection}};
    case 5:
      if (protection != 0) model.Discard(first, count);
      return {perf::kMadviseCall, {address, size, protection == 0 ? 14U : 4U}};
    default:
      break;
  }
  const size_t new_count = 1 + random() % 24;
  const size_t target = random() % (kPageCount - new_count);
  perf::LinuxCall call = {
      perf::kMremapCall, {address, size, new_count * kPage, 1}, static_cast<int64_t>(address)};
  const ModelPage added = {caller, model.pages[first].committer == 0 ? 0 : caller};
  const bool is_mapped = model.AreAll(first, count, true);
  if (is_mapped && new_count <= count) {
    model.Set(first + new_count, count - new_count, {});
  } else if (is_mapped && model.AreAll(first + count, new_count - count, false)) {
    model.Set(first + count, new_count - count, added);
  } else if (is_mapped && (target >= first + count || target + new_count <= first)) {
    model.Set(first, count, {});
    model.Set(target, new_count, added);
    call.result = static_cast<int64_t>(AddressOf(target));
  } else {
    call.result = kNoMemory;
  }
  return call;
}

TEST(VmModel, AgreesUnderLinuxRules) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Trace trace;
    trace.recording.duration = kSteps * 2'000'000;
    std::array<ThreadIndex, 2> threads;
    for (const OsId pid : {100, 101}) {
      threads[pid - 100] = trace.threads.Add(
          {pid, trace.processes.Add({.pid = pid, .name = trace.strings.Intern("app")})});
    }
    VmTracker tracker(trace, VmSource::kTracepoints);
    perf::LinuxCalls calls(trace, tracker);
    std::array<Model, 2> models;
    std::map<int, std::array<Model, 2>> snapshots;
    for (int step = 1; step <= kSteps; ++step) {
      const TimeNs time = step * 1'000'000;
      if (step == kStepsPerCheck) {
        calls.Fork(time, ProcessIndex(0), threads[1]);
        models[1] = models[0];
      }
      const size_t process = step > 3 * kStepsPerCheck ? random() % 2 : 0;
      const int caller = 1 + static_cast<int>(random() % 5);
      const VmOwner owner = {threads[process],
                             trace.stacks.Extend({}, trace.frames.Intern(Frame::Address(caller)))};
      const perf::LinuxCall call = RandomLinuxCall(random, caller, models[process]);
      calls.ApplyFrees(time, owner, call);
      calls.ApplyRest(time, owner, call);
      if (step % kStepsPerCheck == 0) snapshots[step] = models;
    }
    tracker.Finish();
    const FileOf file(TlodeBytes(trace));
    for (const auto& [step, then] : snapshots) {
      ExpectAgreement(file, step, then[0], 1, 100);
      ExpectAgreement(file, step, then[1], 1, 101);
    }
  }
}

// Windows reserves at multiples of 16 pages, works inside one reservation, and releases only all of
// it.
std::string RandomWindowsCall(std::mt19937& random, int caller, Model& model,
                              std::map<size_t, size_t>& reservations) {
  const auto line = [&](const char* verb, size_t first, size_t count, uint32_t flags) {
    return fmt::format("vm.{} tid=1 address={} size={} flags={} stack={}", verb, AddressOf(first),
                       count * kPage, flags, caller);
  };
  const uint32_t choice = random() % 8;
  if (reservations.empty() || choice < 3) {
    const size_t first = random() % (kPageCount / 16) * 16;
    const size_t count = 1 + random() % 40;
    if (!model.AreAll(first, count, false)) return "flush";
    reservations[first] = count;
    model.Set(first, count, {caller, choice == 0 ? 0 : caller});
    return line("alloc", first, count, std::array{0x2000, 0x3000, 0x1000}[choice % 3]);
  }
  const auto [base, size] =
      *std::next(reservations.begin(), static_cast<int>(random() % reservations.size()));
  if (choice == 3) {
    reservations.erase(base);
    model.Set(base, size, {});
    return line("free", base, size, 0x8000);
  }
  const size_t count = 1 + random() % size;
  const size_t first = base + random() % (size - count + 1);
  if (choice == 4) model.Decommit(first, count);
  if (choice == 5) model.Discard(first, count);
  if (choice > 5) model.Commit(first, count, caller);
  return choice == 4 ? line("free", first, count, 0x4000)
                     : line("alloc", first, count, choice == 5 ? 0x80000 : 0x1000);
}

TEST(VmModel, AgreesUnderWindowsRules) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::string text = fmt::format(
        "session bits={}\n0s process.start pid=100 name=app\n0s thread.start pid=100 tid=1\n",
        seed % 2 == 0 ? 32 : 64);
    Model model;
    std::map<size_t, size_t> reservations;
    std::map<int, Model> snapshots;
    for (int step = 1; step <= kSteps; ++step) {
      const int caller = 1 + static_cast<int>(random() % 5);
      text +=
          fmt::format("{}ms {}\n", step, RandomWindowsCall(random, caller, model, reservations));
      if (step % kStepsPerCheck == 0) snapshots[step] = model;
    }
    const Scenario trace(text);
    for (const auto& [step, then] : snapshots) ExpectAgreement(trace, step, then, 16);
  }
}

}  // namespace
}  // namespace tracelode::test
