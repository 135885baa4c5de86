#include "formats/speedscope/speedscope_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/json/json_stream.h"
#include "base/text/text.h"
#include "base/text/utf8.h"
#include "formats/common/named_frames.h"
#include "formats/common/named_threads.h"
#include "formats/common/weights.h"

namespace tracelode::speedscope {
namespace {

using json::Scalar;

constexpr ProblemKind kMalformedEntries = {
    "malformed_records", "Samples and events with an unknown frame, no weight, or out of order",
    "Unknown frames show as [truncated], and the others were left out."};

struct FileFrame {
  std::string name;
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
};

struct Event {
  double at = 0;
  uint32_t frame = UINT32_MAX;
  bool opens = false;
};

// The frames may come last, so nothing can be interpreted on the way.
struct FileProfile {
  std::string name;
  std::string unit;
  double start = 0;
  Column<uint32_t> frames;  // Of all samples, end to end.
  Column<size_t> sample_starts;
  Column<double> weights;
  Column<Event> events;
};

struct File {
  std::string name;
  std::string exporter;
  std::vector<FileFrame> frames;
  std::vector<FileProfile> profiles;
};

uint32_t SmallNumberOf(const Scalar& value, uint32_t otherwise) {
  return static_cast<uint32_t>(
      std::min<uint64_t>(value.whole_number.value_or(otherwise), UINT32_MAX));
}

void FollowProfile(json::Pattern& pattern, std::vector<FileProfile>& profiles) {
  pattern.on_value = [&](const Scalar& value) {
    if (value.is_object) profiles.emplace_back();
  };
  pattern["name"].on_value = [&](const Scalar& name) { profiles.back().name = name.text; };
  pattern["unit"].on_value = [&](const Scalar& unit) { profiles.back().unit = unit.text; };
  pattern["startValue"].on_value = [&](const Scalar& start) {
    profiles.back().start = start.number;
  };
  json::Pattern& sample = pattern["samples"].Elements();
  sample.on_value = [&](const Scalar& /*start*/) {
    profiles.back().sample_starts.push_back(profiles.back().frames.size());
  };
  sample.Elements().on_value = [&](const Scalar& frame) {
    profiles.back().frames.push_back(SmallNumberOf(frame, UINT32_MAX));
  };
  pattern["weights"].Elements().on_value = [&](const Scalar& weight) {
    profiles.back().weights.push_back(weight.is_number ? weight.number : -1);
  };
  json::Pattern& event = pattern["events"].Elements();
  event.on_value = [&](const Scalar& /*start*/) { profiles.back().events.emplace_back(); };
  event["type"].on_value = [&](const Scalar& type) {
    profiles.back().events.back().opens = type.text == "O";
  };
  event["at"].on_value = [&](const Scalar& at) { profiles.back().events.back().at = at.number; };
  event["frame"].on_value = [&](const Scalar& frame) {
    profiles.back().events.back().frame = SmallNumberOf(frame, UINT32_MAX);
  };
}

File Parse(const Input& input) {
  File file;
  json::Pattern document;
  document["name"].on_value = [&](const Scalar& name) { file.name = name.text; };
  document["exporter"].on_value = [&](const Scalar& name) { file.exporter = name.text; };
  FollowProfile(document["profiles"].Elements(), file.profiles);
  json::Pattern& frame = document["shared"]["frames"].Elements();
  frame.on_value = [&](const Scalar& /*start*/) { file.frames.emplace_back(); };
  frame["name"].on_value = [&](const Scalar& name) {
    file.frames.back().name = NarrowToUtf8(AsBytes(name.text));
  };
  frame["file"].on_value = [&](const Scalar& path) {
    file.frames.back().file = NarrowToUtf8(AsBytes(path.text));
  };
  frame["line"].on_value = [&](const Scalar& line) {
    file.frames.back().line = SmallNumberOf(line, 0);
  };
  frame["col"].on_value = [&](const Scalar& column) {
    file.frames.back().column = SmallNumberOf(column, 0);
  };
  json::ReadStream(input, document);
  return file;
}

class SpeedscopeImport {
 public:
  SpeedscopeImport(const Input& input, Trace& trace)
      : input_(input), file_(Parse(input)), trace_(trace), named_(trace), threads_(trace) {}

  void Run() {
    if (file_.profiles.empty())
      throw Error(fmt::format("{} is JSON, but not a speedscope file with a profile", input_.name));
    trace_.recording = {.format = "speedscope", .files = {{input_.name, input_.source->size()}}};
    for (const FileFrame& frame : file_.frames) {
      frames_.push_back(is_ours() ? named_.OfLabel(frame.name) : FrameOf(frame));
    }
    // Our own first profile repeats all the others.
    const std::span<const FileProfile> profiles =
        std::span(file_.profiles).subspan(is_ours() ? 1 : 0);
    double start = profiles.empty() ? 0 : profiles.front().start;
    for (const FileProfile& profile : profiles) {
      if (profile.unit == profiles.front().unit) start = std::min(start, profile.start);
    }
    for (const FileProfile& profile : profiles) {
      Begin(profile);
      const double own_start = profile.unit == profiles.front().unit ? start : profile.start;
      AddSamples(profile, profile.start - own_start);
      AddEvents(profile, own_start);
    }
    trace_.samples.SortByTime();
  }

 private:
  bool is_ours() const { return file_.exporter == "Tracelode"; }

  // Without a column, the line is rather where the function was, as with py-spy, than where it
  // begins.
  FrameIndex FrameOf(const FileFrame& frame) {
    if (frame.column == 0) return named_.InFile(frame.name, frame.file, 0, 0, frame.line);
    return named_.InFile(frame.name, frame.file, frame.line, frame.column);
  }

  void Begin(const FileProfile& profile) {
    const std::string_view name = profile.name;
    const size_t in = is_ours() ? name.rfind(" in ") : name.npos;
    thread_ = in == name.npos ? threads_.Of("", name)
                              : threads_.Of(name.substr(in + 4), name.substr(0, in));

    const TimeNs nanoseconds = NanosecondsIn(profile.unit);
    scale_ = static_cast<double>(std::max<TimeNs>(nanoseconds, 1));
    std::string_view title = file_.name;
    std::string_view metric = profile.unit == "bytes" ? "bytes" : "samples";
    if (is_ours() && !title.empty()) metric = TakeUntil(title, ' ');
    type_ = {};
    if (nanoseconds != 0 && (!is_ours() || metric == "cpu")) return;
    type_ = trace_.stack_event_types.Intern(
        {.name = trace_.strings.InternNarrow(AsBytes(metric.empty() ? "samples" : metric)),
         .unit = nanoseconds != 0          ? Unit::kNanoseconds
                 : profile.unit == "bytes" ? Unit::kBytes
                                           : Unit::kSamples,
         .is_untimed = true});
  }

  void AddSamples(const FileProfile& profile, double position) {
    for (size_t sample = 0; sample < profile.sample_starts.size(); ++sample) {
      if (sample >= profile.weights.size() || profile.weights[sample] < 0) {
        trace_.problems.Add(kMalformedEntries, 1, input_.name);
        continue;
      }
      const size_t end = sample + 1 < profile.sample_starts.size()
                             ? profile.sample_starts[sample + 1]
                             : profile.frames.size();
      StackIndex stack;
      for (size_t i = profile.sample_starts[sample]; i < end; ++i)
        stack = Extended(stack, profile.frames[i]);
      Add(stack, position, position + profile.weights[sample]);
      position += profile.weights[sample];
    }
  }

  void AddEvents(const FileProfile& profile, double start) {
    std::vector<std::pair<uint32_t, StackIndex>> open;
    double position = profile.start;
    for (const Event& event : profile.events) {
      const bool fits = event.opens || (!open.empty() && open.back().first == event.frame);
      trace_.problems.Add(kMalformedEntries, fits && event.at >= position ? 0 : 1, input_.name);
      if (event.at > position && !open.empty())
        Add(open.back().second, position - start, event.at - start);
      position = std::max(position, event.at);
      if (event.opens) {
        open.emplace_back(event.frame,
                          Extended(open.empty() ? StackIndex() : open.back().second, event.frame));
      } else if (fits) {
        open.pop_back();
      }
    }
    trace_.problems.Add(kMalformedEntries, open.size(), input_.name);
  }

  StackIndex Extended(StackIndex stack, uint32_t frame) {
    if (frame < frames_.size()) return named_.Extend(stack, frames_[frame]);
    trace_.problems.Add(kMalformedEntries, 1, input_.name);
    return trace_.TruncatedStack();
  }

  // Rounding the edges, and not the weight, keeps the total.
  void Add(StackIndex stack, double from, double to) {
    const TimeNs begin = Scalar{.number = from}.Scaled(scale_);
    const TimeNs end = Scalar{.number = to}.Scaled(scale_);
    ++trace_.recording.records;
    if (type_.valid()) {
      trace_.stack_events.push_back(
          {.type = type_, .thread = thread_, .stack = stack, .value = end - begin});
    } else if (end > begin) {
      trace_.samples.Add({.time = begin,
                          .thread = thread_,
                          .stack = stack,
                          .period_ns = end - begin,
                          .flags = {.has_stack = stack.valid()}});
      trace_.recording.duration = std::max(trace_.recording.duration, end);
    }
  }

  const Input& input_;
  const File file_;
  Trace& trace_;
  NamedFrames named_;
  NamedThreads threads_;
  std::vector<FrameIndex> frames_;
  // Of the profile in hand.
  ThreadIndex thread_;
  StackEventTypeIndex type_;  // None if it gives samples.
  double scale_ = 1;
};

}  // namespace

void ReadSpeedscope(const Input& file, Trace& trace) {
  SpeedscopeImport(file, trace).Run();
}

}  // namespace tracelode::speedscope
