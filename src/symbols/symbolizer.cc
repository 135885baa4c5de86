#include "symbols/symbolizer.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "base/containers/search.h"
#include "base/os/parallel.h"
#include "symbols/maps/script_names.h"
#include "symbols/module_search.h"

namespace tracelode {
namespace {

// One build, under however many paths the trace knows it.
struct BuildJob {
  std::vector<ModuleIndex> modules;
  std::vector<FrameIndex> frames;
  SymbolDetail known_detail = SymbolDetail::kLines;

  std::vector<FrameIndex> asked;
  std::vector<Lookup> lookups;  // One for each of those.
  Names names;
  ModuleSearch::Result found;
  std::vector<SymbolFault> faults;
};

std::vector<BuildJob> GroupByBuild(const Trace& trace, const FrameSet& wanted) {
  const Table<ModuleIndex, ModuleIndex> first_of_build = trace.FirstOfEachBuild();
  Table<ModuleIndex, std::vector<FrameIndex>> frames(trace.modules.size());
  for (const FrameIndex index : wanted.indexes()) {
    const Frame& frame = trace.frames[index];
    if (wanted[index] && frame.type() == Frame::Type::kNative)
      frames[frame.module()].push_back(index);
  }

  std::map<ModuleIndex, BuildJob> by_build;
  for (const ModuleIndex module : frames.indexes()) {
    if (frames[module].empty()) continue;
    BuildJob& job = by_build[first_of_build[module]];
    job.modules.push_back(module);
    job.frames.insert(job.frames.end(), frames[module].begin(), frames[module].end());
    job.known_detail =
        std::min(job.known_detail, trace.symbols.of_module.GetOrDefault(module).detail);
  }
  std::vector<BuildJob> jobs;
  jobs.reserve(by_build.size());
  for (auto& [first, job] : by_build) jobs.push_back(std::move(job));
  // The busiest tend to take longest, and a problem names only its first few places.
  std::stable_sort(jobs.begin(), jobs.end(), [](const BuildJob& a, const BuildJob& b) {
    return a.frames.size() > b.frames.size();
  });
  return jobs;
}

bool IsNamed(const Trace& trace, FrameIndex frame) {
  const PlaceIndex place = trace.symbols.of_frame.GetOrDefault(frame);
  return place.valid() && trace.symbols.places[place].function.valid();
}

size_t CountUnnamed(const Trace& trace, const BuildJob& job) {
  return std::count_if(job.frames.begin(), job.frames.end(),
                       [&](FrameIndex frame) { return !IsNamed(trace, frame); });
}

void RunJob(const Trace& trace, const SymbolSources& sources, BuildJob& job) {
  ModuleSearch search(WantedModuleOf(trace, job.modules.front()), sources);
  search.FindFiles();
  if (search.best_detail() > SymbolDetail::kNone) {
    // A damaged file can have names without saying how good they are.
    const bool is_better =
        job.known_detail > SymbolDetail::kNone && search.best_detail() > job.known_detail;
    std::copy_if(job.frames.begin(), job.frames.end(), std::back_inserter(job.asked),
                 [&](FrameIndex frame) { return is_better || !IsNamed(trace, frame); });
    SortBy(job.asked, [&](FrameIndex frame) { return trace.frames[frame].lookup_offset(); });
    for (const FrameIndex frame : job.asked)
      job.lookups.push_back({trace.frames[frame].lookup_offset()});
    if (!job.asked.empty()) job.found = search.Name(job.lookups, job.names);
  }
  job.faults = search.faults();
  // A program that was named when it was recorded may well have been rebuilt since.
  if (job.known_detail > SymbolDetail::kNone) {
    const std::string own_file = search.module().path + " ";
    std::erase_if(job.faults,
                  [&](const SymbolFault& fault) { return fault.text.starts_with(own_file); });
  }
}

void Store(const BuildJob& job, Trace& trace) {
  Table<StringIndex, StringIndex> strings;
  for (const StringIndex text : IndexRange<StringIndex>(job.names.strings.size())) {
    strings.Add(trace.strings.Intern(job.names.strings[text]));
  }
  Table<PlaceIndex, PlaceIndex> places;
  for (SourcePlace place : job.names.places) {
    place.function = strings.GetOrDefault(place.function);
    place.file = strings.GetOrDefault(place.file);
    place.definition = strings.GetOrDefault(place.definition);
    place.inlined_at = places.GetOrDefault(place.inlined_at);
    places.Add(trace.symbols.places.Intern(place));
  }

  for (size_t i = 0; i < job.asked.size(); ++i) {
    const PlaceIndex place = places.GetOrDefault(job.lookups[i].place);
    // A more detailed file may still cover less.
    if (place.valid() &&
        (trace.symbols.places[place].function.valid() || !IsNamed(trace, job.asked[i]))) {
      trace.symbols.of_frame.GrowTo(job.asked[i]) = place;
    }
  }
  for (const auto& [file, checksum] : job.names.checksums) {
    for (const ModuleIndex module : job.modules)
      trace.program_text.checksums[{module, strings[file]}] = trace.strings.Intern(checksum);
  }
  if (job.found.detail <= job.known_detail) return;
  for (const ModuleIndex module : job.modules) {
    trace.symbols.of_module.GrowTo(module) = {job.found.detail,
                                              trace.strings.Intern(job.found.source)};
  }
}

Table<FrameIndex, uint64_t> CountSelfSamples(const Trace& trace) {
  Table<FrameIndex, uint64_t> counts(trace.frames.size());
  const auto is_elf = [](const Module& module) { return module.build_id.valid(); };
  if (std::none_of(trace.modules.begin(), trace.modules.end(), is_elf)) return counts;
  for (const StackIndex stack : trace.samples.stack) {
    if (stack.valid()) ++counts[trace.stacks.last(stack)];
  }
  return counts;
}

// Every ELF file has some code without a symbol, and a stripped C library a good deal. Such frames
// get no wrong name, so they are a problem only where they hide time or most of a module.
bool AreGapsSlight(const BuildJob& job, const Trace& trace, size_t unnamed,
                   const Table<FrameIndex, uint64_t>& self_samples) {
  constexpr size_t kManyFrames = 20;
  constexpr uint64_t kSamplesForOneUnnamed = 50;
  if (!trace.modules[job.modules.front()].build_id.valid()) return false;
  if (unnamed >= kManyFrames && unnamed > job.frames.size() / 2) return false;
  uint64_t hidden = 0;
  for (const FrameIndex frame : job.frames)
    hidden += IsNamed(trace, frame) ? 0 : self_samples[frame];
  return hidden * kSamplesForOneUnnamed <= trace.samples.size();
}

void ReportGaps(const BuildJob& job, Trace& trace,
                const Table<FrameIndex, uint64_t>& self_samples) {
  const ModuleIndex module = job.modules.front();
  const SymbolDetail detail = trace.symbols.of_module.GetOrDefault(module).detail;
  const size_t unnamed = CountUnnamed(trace, job);
  if (unnamed == job.frames.size() && detail <= SymbolDetail::kRanges) {
    trace.problems.Add(kMissingSymbols, 1, trace.ModuleName(module));
  } else if (detail == SymbolDetail::kPublics ||
             (unnamed > 0 && !AreGapsSlight(job, trace, unnamed, self_samples))) {
    trace.problems.Add(kPartialSymbols, 1, trace.ModuleName(module));
  }
}

}  // namespace

void Symbolize(Trace& trace, const FrameSet& wanted, const SymbolPath& path, Progress& progress) {
  std::vector<BuildJob> jobs = GroupByBuild(trace, wanted);
  std::vector<BuildJob*> searches;
  std::vector<WantedFile> files;
  for (BuildJob& job : jobs) {
    if (job.known_detail == SymbolDetail::kLines && CountUnnamed(trace, job) == 0) continue;
    searches.push_back(&job);
    for (WantedFile& file :
         ModuleSearch::FilesWantedFor(WantedModuleOf(trace, job.modules.front()))) {
      files.push_back(std::move(file));
    }
  }
  for (const std::shared_ptr<SymbolSource>& source : path.all) source->Prepare(files);

  progress.BeginStage("Reading symbols", searches.size());
  ConcurrentFor(searches.size(), SearchThreadsFor(path.all), [&](size_t index) {
    RunJob(trace, path.all, *searches[index]);
    progress.Advance(1);
  });

  std::vector<SymbolFault> faults;
  for (const BuildJob& job : jobs) {
    Store(job, trace);
    faults.insert(faults.end(), job.faults.begin(), job.faults.end());
  }
  ApplySourceMaps(trace, wanted, path.named, progress, faults);

  std::set<std::string> reported;
  for (const SymbolFault& fault : faults) {
    if (reported.insert(fault.text).second) trace.problems.Add(*fault.kind, 1, fault.text);
  }
  const Table<FrameIndex, uint64_t> self_samples = CountSelfSamples(trace);
  for (const BuildJob& job : jobs) ReportGaps(job, trace, self_samples);
}

}  // namespace tracelode
