#include "formats/perf/perf_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/containers/search.h"
#include "base/error.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "formats/perf/counted_events.h"
#include "formats/perf/record_order.h"
#include "formats/perf/session.h"
#include "formats/perf/side_files.h"

namespace tracelode::perf {
namespace {

constexpr ProblemKind kCutPerfData = {
    "truncated_file", "perf.data files that are cut short or damaged, or whose perf never ended",
    "The records before that were read. Binaries in such a file are identified only by their "
    "inode."};

// perf gives all events one buffer, so the loss may be of any kind.
constexpr ProblemKind kLostPerfRecords = {
    "lost_events",
    "Samples and other events that the kernel dropped, because perf's buffer was full",
    "Record with a lower rate, or with a larger buffer (perf record -m)."};

// Keeps the proportions of the cycles. The kernel starts from a tiny period, so the usual one is
// that of the sample in which the median cycle lies.
void ConvertCyclesToTime(TimeNs nominal_period, Column<TimeNs>& periods) {
  Column<TimeNs> sorted = periods;
  std::sort(sorted.begin(), sorted.end());
  double rest = std::accumulate(sorted.begin(), sorted.end(), 0.0) / 2;
  const auto usual = std::find_if(sorted.begin(), sorted.end(), [&](TimeNs cycles) {
    rest -= static_cast<double>(cycles);
    return rest < 0;
  });
  for (TimeNs& period : periods) {
    constexpr double kLongest = 1e15;
    const double share =
        usual == sorted.end() ? 1 : static_cast<double>(period) / static_cast<double>(*usual);
    period = std::llround(std::clamp(share * static_cast<double>(nominal_period), 1.0, kLongest));
  }
}

// Takes those that were named out of `given`, and adds the others from the folder.
std::vector<Input> FindParts(const Input& recording, const PerfHeader& header,
                             std::vector<Input>& given) {
  const auto is_other = [](const Input& file) { return !IsPartName(FileNameOf(file)); };
  const auto first = std::stable_partition(given.begin(), given.end(), is_other);
  std::vector<Input> parts(first, given.end());
  // A recording that was killed has not said that it has parts.
  if (!header.has_parts() && !(header.is_cut() && FileNameOf(recording) == "data")) return {};
  given.erase(first, given.end());
  for (size_t number = 0;; ++number) {
    const std::string path = fmt::format("{}.{}", recording.name, number);
    const SharedSource source = TryOpenFile(path);
    if (!source) break;
    const auto is_same = [&](const Input& part) { return FileNameOf(part) == BaseName(path); };
    if (std::none_of(parts.begin(), parts.end(), is_same)) parts.push_back({path, source});
  }
  if (parts.empty() && header.has_parts()) {
    throw Error(fmt::format(
        "{} is from 'perf record --threads', and its samples are in the files data.0, data.1 "
        "and so on, which are not beside it",
        recording.name));
  }
  return parts;
}

class PerfImport {
 public:
  PerfImport(const Input& input, std::vector<Input> side_files, const BinarySearch& find_elsewhere,
             Trace& trace)
      : input_(input),
        trace_(trace),
        find_elsewhere_(find_elsewhere),
        header_(input),
        parts_(FindParts(input, header_, side_files)),
        side_files_(input, std::move(side_files), trace.problems),
        session_(trace,
                 {.observer = &side_files_,
                  .find_binary = [this](const MappingRecord& mapping, const BinaryJudge& judge) {
                    SearchHereAndElsewhere(mapping, judge, find_elsewhere_);
                  }}) {}

  void Run(Progress& progress) {
    trace_.recording.files = {{input_.name, input_.source->size()}};
    for (const Input& part : parts_)
      trace_.recording.files.push_back({part.name, part.source->size()});
    uint64_t size = 0;
    for (const SourceFile& file : trace_.recording.files) size += file.size;
    progress.BeginStage(fmt::format("Reading {}", BaseName(input_.name)), size);
    const bool is_whole = ForEachInTimeOrder(input_, parts_, header_, progress, trace_.problems,
                                             [&](const OrderedRecord& record) { Take(record); });
    Begin(0, /*is_monotonic=*/false);
    side_files_.End(trace_.recording.duration);
    session_.Stop(trace_.recording.duration);
    session_.events().Finish();
    counted_.Finish();
    if (CallQueue* calls = session_.calls()) calls->Finish();

    trace_.recording.format = "perf";
    header_.Describe(trace_.recording, *origin_);
    if (nominal_period_) ConvertCyclesToTime(*nominal_period_, trace_.samples.period_ns);
    trace_.samples.SortByTime();
    trace_.markers.SortByTime();
    trace_.problems.Add(kCutPerfData, !is_whole || header_.is_cut() ? 1 : 0, input_.name);
    session_.ReportProblems(trace_.problems);
  }

 private:
  void Take(const OrderedRecord& record) {
    // Descriptions of what was running have no time. They wait until the start is known.
    if (!origin_ && record.origin.time == 0) {
      early_.push_back({record, {record.bytes.begin(), record.bytes.end()}});
      return;
    }
    Begin(record.origin.time, record.event->uses_monotonic_clock());
    Handle(record.origin.time == 0 ? trace_.recording.duration
                                   : TimeSince(*origin_, record.origin.time),
           record);
  }

  void Begin(uint64_t origin, bool is_monotonic) {
    if (origin_) return;
    origin_ = origin;
    if (is_monotonic) trace_.recording.clock_origin = origin;
    side_files_.Begin(session_, origin, is_monotonic);
    for (auto& [record, bytes] : std::exchange(early_, {})) {
      record.bytes = bytes;
      Handle(kBeforeTrace, record);
    }
  }

  void Handle(TimeNs time, const OrderedRecord& record) {
    trace_.recording.duration = std::max(trace_.recording.duration, time);
    const EventLayout& layout = *record.event;
    const auto head = LoadOrZero<RecordHeader>(record.bytes, 0);
    std::optional<MappingRecord> mapping;
    if (head.type == kMmap || head.type == kMmap2) mapping = ParseMapping(record.bytes);
    if (mapping && !head.maps_data()) {
      ++trace_.recording.records;
      return Map(time, std::move(*mapping), head.is_in_kernel());
    }
    if (head.type == kSample && layout.role() == EventRole::kTime && layout.VariesItsCycles())
      nominal_period_ = layout.NominalPeriod();
    if (head.type == kLost) {
      trace_.problems.Add(kLostPerfRecords, LostCountOf(record.bytes));
      session_.ForgetSwitches();
      ++trace_.recording.records;
      return;
    }
    if (head.type == kSample)
      counted_.AddSample(std::max<TimeNs>(time, 0), layout, record.origin, record.bytes);
    session_.Handle(time, layout, record.origin, record.bytes);
    session_.events().Release(kAfterTrace);
    constexpr TimeNs kLongestCall = 250'000'000;
    if (CallQueue* calls = session_.calls(); calls != nullptr && time > 0)
      calls->Release(time - kLongestCall);
  }

  void Map(TimeNs time, MappingRecord mapping, bool is_kernel) {
    constexpr std::string_view kKernelName = "[kernel.kallsyms]";
    const bool is_image = mapping.path.starts_with(kKernelName);
    if (mapping.build_id.empty()) {
      mapping.build_id = header_.BuildIdOf(is_image ? std::string(kKernelName) : mapping.path);
    }
    if (stamps_) mapping.mapped_by = stamps_->written_at;
    if (!is_kernel) return session_.Map(time, mapping);

    // Offsets count from _text, whose address the image's record gives unless it was hidden.
    if (is_image && (!mapping.path.ends_with("]_text") || mapping.file_offset == 0)) return;
    if (is_image) mapping.path = kKernelPath;
    if (!is_image) mapping.file_offset = mapping.addresses.begin;
    session_.MapKernel(mapping);
  }

  const Input& input_;
  Trace& trace_;
  const BinarySearch& find_elsewhere_;
  std::optional<FileStamps> stamps_ = StampsOf(input_.name);
  PerfHeader header_;
  std::vector<Input> parts_;
  SideFiles side_files_;
  Session session_;
  CountedEvents counted_{header_, session_, trace_};
  std::optional<uint64_t> origin_;
  std::optional<TimeNs> nominal_period_;  // If the samples' periods are in cycles.
  std::vector<std::pair<OrderedRecord, std::vector<uint8_t>>> early_;
};

}  // namespace

bool StartsLikePerfData(Bytes head) {
  return AsText(head).starts_with("PERFILE2");
}

bool IsPartName(std::string_view path) {
  std::string_view name = BaseName(path);
  return TakePrefix(name, "data.") && ParseDecimal(name);
}

void ReadPerfData(const Input& input, std::vector<Input> side_files,
                  const BinarySearch& find_elsewhere, Trace& trace, Progress& progress) {
  PerfImport(input, std::move(side_files), find_elsewhere, trace).Run(progress);
}

}  // namespace tracelode::perf
