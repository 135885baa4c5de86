#include "export/pprof.h"

#include <algorithm>
#include <protozero/pbf_writer.hpp>

#include "base/archive/gzip_output.h"
#include "base/containers/hash.h"
#include "formats/pprof/pprof_fields.h"

namespace tracelode {
namespace {

using protozero::pbf_writer;

std::string_view PprofNameOf(Unit unit) {
  if (unit == Unit::kNanoseconds) return "nanoseconds";
  return unit == Unit::kBytes ? "bytes" : "count";
}

// The fields of a profile may come in any order, so each row is written when it is first needed.
class PprofWriter {
 public:
  PprofWriter(const ExportInput& input, Output& out)
      : input_(input),
        trace_(input.trace),
        out_(out),
        has_location_(trace_.frames.size() + 1),
        has_mapping_(trace_.modules.size()) {}

  void Write() {
    profile_.add_string(pprof::kStringTable, "");
    WriteHeader();
    WriteMainMapping();
    for (const WeightedStack& entry : input_.profile.stacks) {
      WriteSample(entry);
      constexpr size_t kBufferSize = size_t{64} << 10;
      if (buffer_.size() < kBufferSize) continue;
      out_.Write(buffer_);
      buffer_.clear();
    }
    out_.Write(buffer_);
  }

 private:
  // It may write a field, so it must not be called while a nested message is open.
  int64_t StringId(std::string_view text) {
    if (text.empty()) return 0;
    const size_t known = strings_.size();
    const StringIndex index = strings_.Intern(text);
    if (strings_.size() > known) profile_.add_string(pprof::kStringTable, text.data(), text.size());
    return int64_t{index.value()} + 1;
  }

  void WriteSampleType(std::string_view name, Unit unit) {
    const int64_t name_id = StringId(name);
    const int64_t unit_id = StringId(PprofNameOf(unit));
    pbf_writer type(profile_, pprof::kSampleType);
    type.add_int64(pprof::kTypeName, name_id);
    type.add_int64(pprof::kTypeUnit, unit_id);
  }

  void WriteHeader() {
    const Metric& metric = input_.metric();
    if (metric.weighs_samples()) {
      WriteSampleType("samples", Unit::kSamples);
      WriteSampleType("time", Unit::kNanoseconds);
      profile_.add_int64(pprof::kDefaultSampleType,
                         StringId(metric.unit == Unit::kSamples ? "samples" : "time"));
    } else {
      WriteSampleType(metric.name, metric.unit);
      if (!metric.detail_name.empty()) WriteSampleType(metric.detail_name, metric.detail_unit);
      profile_.add_int64(pprof::kDefaultSampleType, StringId(metric.name));
    }

    const TimeRange time = input_.SelectedTime();
    profile_.add_int64(pprof::kDurationNanos, time.end - time.begin);
    if (const std::optional<WallTime>& start = trace_.recording.start) {
      // Unsigned, since a damaged trace can claim any date.
      profile_.add_uint64(pprof::kTimeNanos,
                          static_cast<uint64_t>(start->unix_seconds) * 1'000'000'000 +
                              start->nanoseconds + static_cast<uint64_t>(time.begin));
    }
    for (const std::string& caveat : input_.Caveats())
      profile_.add_int64(pprof::kComment, StringId(caveat));
  }

  // pprof takes the first mapping for the program. The heaviest stack most likely begins in that.
  void WriteMainMapping() {
    const Column<WeightedStack>& stacks = input_.profile.stacks;
    const auto heaviest = std::max_element(
        stacks.begin(), stacks.end(),
        [](const auto& a, const auto& b) { return a.weight.value < b.weight.value; });
    if (heaviest == stacks.end()) return;
    ModuleIndex outermost;
    for (StackIndex stack = heaviest->stack; stack.valid(); stack = trace_.stacks.parent(stack)) {
      const Frame& frame = trace_.frames[trace_.stacks.last(stack)];
      if (frame.type() == Frame::Type::kNative) outermost = frame.module();
    }
    if (outermost.valid()) MappingId(outermost);
  }

  void WriteSample(const WeightedStack& entry) {
    locations_.clear();
    for (StackIndex stack = entry.stack; stack.valid(); stack = trace_.stacks.parent(stack)) {
      locations_.push_back(LocationId(trace_.stacks.last(stack)));
    }
    if (locations_.empty()) locations_.push_back(LocationId({}));
    const std::array<std::pair<int64_t, int64_t>, 2> labels = {{
        {StringId("process"), StringId(trace_.ProcessLabel(trace_.threads[entry.thread].process))},
        {StringId("thread"), StringId(trace_.ThreadLabel(entry.thread))},
    }};

    pbf_writer sample(profile_, pprof::kSample);
    sample.add_packed_uint64(pprof::kSampleLocations, locations_.begin(), locations_.end());
    const Metric& metric = input_.metric();
    const Weight weight = metric.weighs_samples()
                              ? Weight{metric.SamplesOf(entry.weight), metric.TimeOf(entry.weight)}
                              : entry.weight;
    sample.add_int64(pprof::kSampleValues, weight.value);
    if (!metric.detail_name.empty()) sample.add_int64(pprof::kSampleValues, weight.detail);
    for (const auto& [key, text] : labels) {
      pbf_writer label(sample, pprof::kSampleLabel);
      label.add_int64(pprof::kLabelKey, key);
      label.add_int64(pprof::kLabelText, text);
    }
  }

  // Without a frame, it is the location of "[no stack]".
  uint64_t LocationId(FrameIndex index) {
    const size_t row = index.valid() ? index.value() : trace_.frames.size();
    if (has_location_[row]) return row + 1;
    has_location_[row] = true;

    std::vector<FrameLevel> levels = {{input_.functions.Innermost({})}};
    if (index.valid()) levels = input_.functions.LevelsAt(index);
    std::vector<std::pair<uint64_t, uint32_t>> lines;
    lines.reserve(levels.size());
    for (const FrameLevel& level : levels) lines.emplace_back(FunctionId(level), level.line);
    const bool is_native = index.valid() && trace_.frames[index].type() == Frame::Type::kNative;
    const uint64_t mapping = is_native ? MappingId(trace_.frames[index].module()) : 0;

    pbf_writer location(profile_, pprof::kLocation);
    location.add_uint64(pprof::kId, row + 1);
    if (is_native) {
      location.add_uint64(pprof::kLocationMapping, mapping);
      location.add_uint64(pprof::kLocationAddress, trace_.frames[index].lookup_offset());
    }
    for (const auto& [function, number] : lines) {
      pbf_writer line(location, pprof::kLocationLine);
      line.add_uint64(pprof::kLineFunction, function);
      line.add_int64(pprof::kLineNumber, number);
    }
    return row + 1;
  }

  // pprof keeps the file with the function, and one function's lines can lie in several.
  uint64_t FunctionId(const FrameLevel& level) {
    const auto [known, is_new] =
        function_ids_.try_emplace({level.function, level.file}, function_ids_.size() + 1);
    if (!is_new) return known->second;
    const int64_t name = StringId(input_.functions.Describe(level.function).label);
    const int64_t file = StringId(trace_.strings[level.file]);
    pbf_writer function(profile_, pprof::kFunction);
    function.add_uint64(pprof::kId, known->second);
    function.add_int64(pprof::kFunctionName, name);
    function.add_int64(pprof::kFunctionFile, file);
    return known->second;
  }

  uint64_t MappingId(ModuleIndex index) {
    const uint64_t id = uint64_t{index.value()} + 1;
    if (has_mapping_[index]) return id;
    has_mapping_[index] = true;
    const Module& module = trace_.modules[index];
    const int64_t file = StringId(trace_.strings[module.path]);
    const int64_t build_id =
        StringId(trace_.strings[module.build_id.valid() ? module.build_id : module.debug_id]);
    pbf_writer mapping(profile_, pprof::kMapping);
    mapping.add_uint64(pprof::kId, id);
    mapping.add_uint64(pprof::kMappingLimit, module.size);
    mapping.add_int64(pprof::kMappingFile, file);
    mapping.add_int64(pprof::kMappingBuildId, build_id);
    // They keep pprof from naming the frames again, from whatever file has that path.
    for (const pprof::MappingField flag :
         {pprof::kHasFunctions, pprof::kHasFileNames, pprof::kHasLines, pprof::kHasInlineFrames}) {
      mapping.add_bool(flag, true);
    }
    return id;
  }

  const ExportInput& input_;
  const Trace& trace_;
  Output& out_;
  std::string buffer_;
  pbf_writer profile_{buffer_};
  StringPool strings_;
  std::vector<bool> has_location_;
  Table<ModuleIndex, bool> has_mapping_;
  HashMap<std::pair<FunctionIndex, StringIndex>, uint64_t> function_ids_;
  std::vector<uint64_t> locations_;
};

}  // namespace

void WritePprof(const ExportInput& input, Output& out) {
  GzipOutput gzip(out);
  PprofWriter(input, gzip).Write();
  gzip.Finish();
}

}  // namespace tracelode
