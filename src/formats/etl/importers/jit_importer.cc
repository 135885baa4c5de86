#include "formats/etl/importers/jit_importer.h"

#include <algorithm>
#include <array>
#include <string>
#include <tuple>
#include <vector>

#include "base/containers/search.h"
#include "base/text/text.h"
#include "formats/common/reported.h"
#include "formats/etl/etl_problems.h"
#include "formats/etl/records/payloads.h"

namespace tracelode::etl {
namespace {

struct JitEventType {
  Guid provider;
  uint16_t id;
  Topic topic;
  Observation observation;
};

// The engines agree on ids only: their opcodes and tasks differ.
constexpr auto kJitEventTypes = std::to_array<JitEventType>({
    {kJScriptProvider, 9, Topic::kJitCode, Observation::kStart},
    {kJScriptProvider, 10, Topic::kJitCode, Observation::kEnd},
    {kJScriptProvider, 5, Topic::kJitCode, Observation::kPresent},
    {kJScriptProvider, 6, Topic::kJitCode, Observation::kPresent},
    {kJScriptProvider, 41, Topic::kScriptSource, Observation::kStart},
    {kJScriptProvider, 42, Topic::kScriptSource, Observation::kEnd},
    {kJScriptProvider, 39, Topic::kScriptSource, Observation::kPresent},
    {kJScriptProvider, 40, Topic::kScriptSource, Observation::kPresent},
    {kClrProvider, 143, Topic::kJitCode, Observation::kStart},
    {kClrProvider, 144, Topic::kJitCode, Observation::kEnd},
    {kClrRundownProvider, 143, Topic::kJitCode, Observation::kPresent},
    {kClrRundownProvider, 144, Topic::kJitCode, Observation::kPresent},
});

const JitEventType* FindJitEventType(const Record& record) {
  for (const JitEventType& type : kJitEventTypes) {
    if (type.id == record.id && type.provider == record.provider) return &type;
  }
  return nullptr;
}

// Script URLs by process, script context (V8's isolate) and source id. Ids can be reused.
class ScriptSources {
 public:
  using Key = std::tuple<ProcessIndex, uint64_t, uint64_t>;

  void Observe(const Key& key, Observation observation, TimeNs time, StringIndex url) {
    std::vector<Source>& sources = sources_[key];
    const bool is_new = sources.empty() || sources.back().unloaded != kAfterTrace ||
                        (url.valid() && url != sources.back().url);
    if (is_new) {
      if (!sources.empty()) sources.back().unloaded = std::min(sources.back().unloaded, time);
      sources.push_back({url});
    }
    if (observation == Observation::kEnd) sources.back().unloaded = time;
  }

  // A rundown can list a function before its source, so a source counts from the end of its
  // predecessor. The last one never stops counting, as functions can be unloaded after it.
  StringIndex UrlAt(const Key& key, TimeNs time) const {
    const auto found = sources_.find(key);
    if (found == sources_.end()) return {};
    const std::vector<Source>& sources = found->second;
    return std::partition_point(sources.begin(), sources.end() - 1,
                                [&](const Source& source) { return source.unloaded <= time; })
        ->url;
  }

 private:
  struct Source {
    StringIndex url;
    TimeNs unloaded = kAfterTrace;
  };

  HashMap<Key, std::vector<Source>> sources_;
};

class JitImporter {
 public:
  JitImporter(const Supplements& supplements, ProcessTracker& processes, BatchCodeResolver& code,
              Trace& trace)
      : supplements_(supplements), processes_(processes), code_(code), trace_(trace) {}

  void Import(const KeptRecord& kept) {
    const Record record = kept.Parse();
    const Event event = {record, FindJitEventType(record)->observation, kept.time,
                         processes_.ProcessAt(kept.time, ToOsId(record.pid))};
    const bool is_jscript = record.provider == kJScriptProvider;
    JitCoverage& coverage = (is_jscript ? reports_.jscript : reports_.clr)[event.process];
    coverage.has_events = true;

    ByteReader reader(record.payload);
    if (kept.topic == Topic::kScriptSource) {
      ImportScriptSource(event, reader);
    } else {
      coverage.has_rundown |= event.observation == Observation::kPresent;
      if (is_jscript) {
        ImportScriptFunction(event, reader);
      } else {
        ImportManagedMethod(event, reader);
      }
    }
    if (!reader.ok()) trace_.problems.Add(kMalformedRecords, 1, "JIT events");
  }

  JitReports TakeReports() { return std::move(reports_); }

 private:
  struct Event {
    const Record& record;
    Observation observation;
    TimeNs time;
    ProcessIndex process;
  };

  void ImportScriptSource(const Event& event, ByteReader& reader) {
    const uint64_t source = reader.U64();
    const uint64_t context = reader.Pointer(event.record.pointer_size);
    reader.Skip(4);  // Flags.
    const StringIndex url = trace_.strings.Intern(ReadWideText(reader));
    if (reader.ok())
      sources_.Observe({event.process, context, source}, event.observation, event.time, url);
  }

  void ImportScriptFunction(const Event& event, ByteReader& reader) {
    constexpr uint32_t kNoPosition = UINT32_MAX;
    constexpr uint16_t kHasKindAndTier = 0x8000;  // From tracelode.h, whose names are literal.
    const uint64_t context = reader.Pointer(event.record.pointer_size);
    const uint64_t start = reader.Pointer(event.record.pointer_size);
    const uint64_t size = reader.U64();
    reader.Skip(4);  // Method id.
    const uint16_t flags = reader.U16();
    reader.Skip(2);  // Range id.
    const uint64_t source = reader.U64();
    const uint32_t line = reader.U32();
    const uint32_t column = reader.U32();
    const std::string text = ReadWideText(reader);
    if (!reader.ok()) return;

    JitName known;
    if (line == kNoPosition && source == 0) {
      known.kind = CodeKind::kBuiltin;  // V8's way of saying that the code has no script.
    } else {
      known.url = trace_.strings[sources_.UrlAt({event.process, context, source}, event.time)];
      known.line = line == kNoPosition ? 0 : line;
      known.column = column == kNoPosition ? 0 : column;
    }
    if ((flags & kHasKindAndTier) != 0) {
      known.function = text;
      SetReportedKindAndTier(flags >> 12 & 7, flags >> 8 & 15, known);
    } else {
      known = ParseJitName(text, known);
    }
    Observe(event, AddressRange::OfSize(start, size), known);
    if (std::string_view tag = known.function;
        supplements_.on_isolate_tag && TakePrefix(tag, kIsolateTagPrefix)) {
      supplements_.on_isolate_tag(
          tag, processes_.ThreadAt(event.time, ToOsId(event.record.pid), ToOsId(event.record.tid)));
    }
  }

  void ImportManagedMethod(const Event& event, ByteReader& reader) {
    constexpr uint32_t kHelperFlag = 0x10;
    reader.Skip(16);  // Method and module ids.
    const uint64_t start = reader.U64();
    const uint32_t size = reader.U32();
    reader.Skip(4);  // Metadata token.
    const bool is_helper = (reader.U32() & kHelperFlag) != 0;
    const std::string type = ReadWideText(reader);
    std::string name = ReadWideText(reader);
    if (!reader.ok()) return;

    // A helper of the runtime has the word NULL as its type.
    if (!is_helper && !type.empty()) name = type + "." + name;
    Observe(event, AddressRange::OfSize(start, size),
            {.function = name, .kind = is_helper ? CodeKind::kStub : CodeKind::kManaged});
  }

  void Observe(const Event& event, AddressRange addresses, const JitName& name) {
    if (!code_.ObserveJitCode(event.observation, event.time, event.process, addresses, name)) {
      trace_.problems.Add(kJitRundownConflicts, 1, trace_.ProcessLabel(event.process));
    }
  }

  const Supplements& supplements_;
  ProcessTracker& processes_;
  BatchCodeResolver& code_;
  Trace& trace_;
  ScriptSources sources_;
  JitReports reports_;
};

}  // namespace

std::optional<Topic> JitTopic(const Record& record) {
  const JitEventType* type = FindJitEventType(record);
  return type == nullptr ? std::nullopt : std::optional(type->topic);
}

JitReports ImportJitCode(const DecodedFiles& decoded, const Supplements& supplements,
                         ProcessTracker& processes, BatchCodeResolver& code, Trace& trace) {
  JitImporter importer(supplements, processes, code, trace);
  for (const KeptRecord& kept : decoded.About(Topic::kScriptSource)) importer.Import(kept);

  // Without a shared clock, it could name the wrong code.
  const std::optional<uint64_t> origin = trace.recording.clock_origin;
  std::vector<OutsideCode> outside = supplements.outside_code;
  SortBy(outside, &OutsideCode::timestamp);
  auto next = outside.cbegin();
  const auto import_outside_before = [&](TimeNs end) {
    for (; origin && next != outside.cend() && TimeSince(*origin, next->timestamp) < end; ++next) {
      const TimeNs time = TimeSince(*origin, next->timestamp);
      // Builtins are listed some time after their isolate has started.
      const Observation observation =
          next->kind == CodeKind::kWasm ? Observation::kStart : Observation::kPresent;
      code.ObserveJitCode(observation, time, processes.ProcessAt(time, next->pid), next->addresses,
                          next->Name());
    }
  };
  for (const KeptRecord& kept : decoded.About(Topic::kJitCode)) {
    import_outside_before(kept.time);
    importer.Import(kept);
  }
  import_outside_before(trace.recording.duration + 1);
  return importer.TakeReports();
}

}  // namespace tracelode::etl
