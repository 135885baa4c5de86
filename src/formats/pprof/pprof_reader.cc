#include "formats/pprof/pprof_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/containers/text_list.h"
#include "base/error.h"
#include "base/io/protobuf.h"
#include "base/text/text.h"
#include "base/text/utf8.h"
#include "formats/common/named_frames.h"
#include "formats/common/named_threads.h"
#include "formats/common/weights.h"
#include "formats/pprof/pprof_fields.h"

namespace tracelode::pprof {
namespace {

constexpr ProblemKind kUnknownLocations = {
    "malformed_records", "Samples that refer to a location that is not in the profile",
    "They show as [truncated]."};

Unit UnitNamed(std::string_view unit) {
  if (unit == "bytes") return Unit::kBytes;
  return unit.ends_with("seconds") ? Unit::kNanoseconds : Unit::kEvents;
}

int64_t ScaleOf(std::string_view unit) {
  return std::max<TimeNs>(NanosecondsIn(unit), 1);
}

// Messages that others refer to by their id.
class Rows {
 public:
  void Add(Bytes message) {
    positions_[Message(message).Number(kId)] = messages_.Add(AsText(message));
  }
  // An empty message if there is none.
  Message operator[](uint64_t id) const {
    const auto found = positions_.find(id);
    return Message(found == positions_.end() ? Bytes() : AsBytes(messages_[found->second]));
  }

 private:
  TextList messages_;
  HashMap<uint64_t, uint32_t> positions_;
};

class PprofImport {
 public:
  PprofImport(const Input& file, const ElfFinder& find_elf, Trace& trace)
      : file_(file), find_elf_(find_elf), trace_(trace), named_(trace), threads_(trace) {}

  // The tables may follow the samples, so the file is read twice.
  void Run() {
    trace_.recording = {.format = "pprof", .files = {{file_.name, file_.source->size()}}};
    if (!ForEachField(*file_.source, [&](const Message::Field& field) { ReadTableField(field); }) ||
        types_.empty() || strings_.size() == 0)
      RefuseAsDamaged();
    AddMetrics();
    ForEachField(*file_.source, [&](const Message::Field& field) {
      if (field.number == kSample) ReadSample(Message(field.bytes));
    });
  }

 private:
  struct SampleType {
    uint64_t name = 0;
    uint64_t unit = 0;
    StackEventTypeIndex metric;
  };

  struct KnownMapping {
    ModuleIndex module;
    std::optional<ElfFile> elf;
  };

  void ReadTableField(const Message::Field& field) {
    constexpr size_t kMostTypes = 256;
    if (field.number == kSampleType) {
      if (types_.size() == kMostTypes)
        throw Error(fmt::format("{} has more than {} sample types, which is the limit", file_.name,
                                kMostTypes));
      const Message type(field.bytes);
      types_.push_back({type.Number(kTypeName), type.Number(kTypeUnit)});
    }
    if (field.number == kMapping) mappings_.Add(field.bytes);
    if (field.number == kLocation) locations_.Add(field.bytes);
    if (field.number == kFunction) functions_.Add(field.bytes);
    if (field.number == kStringTable) strings_.Add(NarrowToUtf8(field.bytes));
    if (field.number == kTimeNanos && field.value != 0)
      trace_.recording.start = WallTime::OfUnixNanoseconds(field.value);
    if (field.number == kDurationNanos)
      trace_.recording.duration = std::max<TimeNs>(TimeSince(0, field.value), 0);
    if (field.number == kDefaultSampleType) default_type_ = field.value;
  }

  void AddMetrics() {
    const auto add = [&](SampleType& type) {
      std::string name(StringAt(type.name).empty() ? "samples" : StringAt(type.name));
      const Unit unit = name == "samples" ? Unit::kSamples : UnitNamed(StringAt(type.unit));
      // Types of one name would be summed.
      const auto has_name = [&](const StackEventType& other) {
        return trace_.strings[other.name] == name;
      };
      while (
          std::any_of(trace_.stack_event_types.begin(), trace_.stack_event_types.end(), has_name))
        name += "-2";
      type.metric = trace_.stack_event_types.Intern(
          {.name = trace_.strings.Intern(name), .unit = unit, .is_untimed = true});
    };
    const auto named = std::find_if(types_.begin(), types_.end(), [&](const SampleType& type) {
      return default_type_ != 0 && StringAt(type.name) == StringAt(default_type_);
    });
    add(named == types_.end() ? types_.back() : *named);
    for (SampleType& type : types_) {
      if (!type.metric.valid()) add(type);
    }
  }

  void ReadSample(const Message& sample) {
    ++trace_.recording.records;
    const ThreadIndex thread = ThreadOf(sample.Parts(kSampleLabel));
    const std::vector<uint64_t> locations = sample.Numbers(kSampleLocations);
    StackIndex stack;
    for (auto location = locations.rbegin(); location != locations.rend(); ++location)
      stack = Extended(stack, *location);
    const std::vector<uint64_t> values = sample.Numbers(kSampleValues);
    for (size_t i = 0; i < std::min(values.size(), types_.size()); ++i) {
      int64_t value = 0;
      if (__builtin_mul_overflow(static_cast<int64_t>(values[i]), ScaleOf(StringAt(types_[i].unit)),
                                 &value) ||
          value < 0) {
        trace_.problems.Add(kUnreadData, 1, "negative values, as in a difference of two profiles");
      } else if (value > kLargestWeight) {
        RefuseAsDamaged();
      } else if (value > 0) {
        trace_.stack_events.push_back(
            {.type = types_[i].metric, .thread = thread, .stack = stack, .value = value});
      }
    }
  }

  ThreadIndex ThreadOf(const std::vector<Message>& labels) {
    std::string_view process;
    std::string_view thread;
    for (const Message& label : labels) {
      const std::string_view key = StringAt(label.Number(kLabelKey));
      if (key == "process" || key == "comm") {
        process = StringAt(label.Number(kLabelText));
      } else if (key == "thread" || key == "thread name" || key == "thread_name") {
        thread = StringAt(label.Number(kLabelText));
      } else if (key != "bytes") {  // Go's size of each block, which the values imply.
        trace_.problems.Add(kUnreadData, 1, fmt::format("the label {}", key));
      }
    }
    is_ours_ = ParseNameAndId(process).has_value();
    return threads_.Of(process, thread);
  }

  StackIndex Extended(StackIndex stack, uint64_t id) {
    auto [known, is_new] = frames_.try_emplace(id);
    const Message location = is_new ? locations_[id] : Message({});
    if (is_new && location.Has(kId)) known.value() = FramesOf(location);
    if (!known->second) {
      trace_.problems.Add(kUnknownLocations, 1, file_.name);
      return trace_.TruncatedStack();
    }
    for (const FrameIndex frame : *known->second) stack = named_.Extend(stack, frame);
    return stack;
  }

  // Outermost first. In a module, inlined calls are one frame.
  std::vector<FrameIndex> FramesOf(const Message& location) {
    const Message mapping = mappings_[location.Number(kLocationMapping)];
    const std::vector<Message> lines = location.Parts(kLocationLine);
    if (lines.empty()) return {UnnamedFrame(mapping, location.Number(kLocationAddress))};

    const std::string_view path = PathOf(mapping);
    std::vector<FrameIndex> frames;
    PlaceIndex place;
    for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
      const Message function = functions_[line->Number(kLineFunction)];
      std::string_view name = StringAt(
          function.Number(function.Number(kFunctionName) != 0 ? kFunctionName : kFunctionSymbol));
      const std::string_view file = StringAt(function.Number(kFunctionFile));
      const auto number = static_cast<uint32_t>(line->Number(kLineNumber));
      if (is_ours_) {
        frames.push_back(named_.OfLabel(name));
      } else if (path.empty() || name.empty()) {
        frames.push_back(named_.InFile(
            name, file, static_cast<uint32_t>(function.Number(kFunctionFirstLine)), 0, number));
      } else {
        place = named_.Place(name, file, number, place);
      }
    }
    if (place.valid())
      frames.push_back(named_.Native(named_.ModuleNamed(path), std::nullopt, place));
    return frames;
  }

  // A mapping tells a place in its file, and only the file tells which address that is linked at.
  FrameIndex UnnamedFrame(const Message& mapping, uint64_t address) {
    const std::string path(PathOf(mapping));
    if (path.empty()) return trace_.frames.Intern(Frame::Address(address));
    const auto [entry, is_new] = known_mappings_.try_emplace(mapping.Number(kId));
    KnownMapping& known = entry->second;
    if (is_new) {
      const std::string build_id = AsciiLower(StringAt(mapping.Number(kMappingBuildId)));
      if (!build_id.empty() && find_elf_) known.elf = find_elf_(path, build_id);
      known.module =
          !known.elf
              ? named_.ModuleNamed(path)
              : trace_.modules.Intern({.path = trace_.strings.Intern(path),
                                       .debug_id = trace_.strings.Intern(known.elf->DebugId()),
                                       .build_id = trace_.strings.Intern(build_id)});
    }
    const uint64_t file_offset =
        address - mapping.Number(kMappingStart) + mapping.Number(kMappingFileOffset);
    if (!known.elf) return named_.Native(known.module, file_offset, {});
    const std::optional<uint64_t> linked = known.elf->AddressOf(file_offset);
    if (!linked) return trace_.frames.Intern(Frame::Address(address));
    return named_.Native(known.module, *linked - known.elf->base_address(), {});
  }

  std::string_view PathOf(const Message& mapping) const {
    return mapping.Has(kMappingFile) ? StringAt(mapping.Number(kMappingFile)) : std::string_view();
  }

  std::string_view StringAt(uint64_t index) const {
    // The strings often come last, and a file may be cut between two.
    if (index >= strings_.size()) RefuseAsDamaged();
    return strings_[index];
  }

  [[noreturn]] void RefuseAsDamaged() const {
    throw Error(fmt::format("{} is a pprof profile that is cut short or damaged", file_.name));
  }

  const Input& file_;
  const ElfFinder& find_elf_;
  Trace& trace_;
  NamedFrames named_;
  NamedThreads threads_;
  TextList strings_;
  Rows mappings_;
  Rows locations_;
  Rows functions_;
  std::vector<SampleType> types_;
  uint64_t default_type_ = 0;
  bool is_ours_ = false;  // Then its functions' names are labels.
  std::map<uint64_t, KnownMapping> known_mappings_;
  HashMap<uint64_t, std::optional<std::vector<FrameIndex>>> frames_;  // By location.
};

}  // namespace

// The format has no signature. Each of its fields has one wire type.
bool StartsLikePprof(Bytes head) {
  constexpr size_t kConvincingCount = 8;
  ByteReader reader(head);
  size_t messages = 0;
  bool has_type = false;
  while (!reader.empty()) {
    const uint8_t tag = reader.U8();
    const uint32_t number = tag >> 3;
    const bool has_length = tag % 8 == 2;
    const bool needs_length = number <= kStringTable || number == kPeriodType;
    if (number == 0 || number > kLastProfileField || (!has_length && tag % 8 != 0) ||
        (has_length != needs_length && number != kComment))
      return false;
    const uint64_t value = reader.Varint();
    const Message content(reader.Take(has_length ? value : 0));
    if (!reader.ok() || !has_length || number == kStringTable || number == kComment) continue;
    if (!content.is_sound()) return false;
    ++messages;
    if (number != kSampleType) continue;
    const auto is_index = [](const Message::Field& field) {
      return field.number <= kTypeUnit && field.bytes.empty();
    };
    if (!std::all_of(content.fields().begin(), content.fields().end(), is_index)) return false;
    has_type |= !content.fields().empty();
  }
  return has_type || messages >= kConvincingCount;
}

void ReadPprof(const Input& file, const ElfFinder& find_elf, Trace& trace) {
  PprofImport(file, find_elf, trace).Run();
}

}  // namespace tracelode::pprof
