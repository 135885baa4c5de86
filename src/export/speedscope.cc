#include "export/speedscope.h"

#include <fmt/core.h>

#include "analysis/stacks/stack_paths.h"
#include "base/containers/search.h"
#include "base/json/json_writer.h"

namespace tracelode {
namespace {

std::string_view SpeedscopeNameOf(Unit unit) {
  if (unit == Unit::kNanoseconds) return "nanoseconds";
  return unit == Unit::kBytes ? "bytes" : "none";
}

class SpeedscopeWriter {
 public:
  SpeedscopeWriter(const ExportInput& input, Output& out)
      : input_(input),
        trace_(input.trace),
        paths_(input.trace, input.functions),
        json_(out),
        of_function_(input.functions.size()),
        of_process_(trace_.processes.size()) {}

  void Write() {
    json_.BeginObject();
    json_.Field("$schema", "https://www.speedscope.app/file-format-schema.json");
    json_.Field("name", input_.Title());
    json_.Field("exporter", "Tracelode");
    json_.Field("activeProfileIndex", 0);
    json_.Key("profiles").BeginArray();
    WriteWholeSelection();
    WriteThreads();
    json_.EndArray();
    json_.Key("shared").BeginObject();
    json_.Objects("frames", frames_, [&](const Named& frame) { WriteFrame(frame); });
    json_.EndObject();
    json_.EndObject();
    json_.Finish();
  }

 private:
  using NamedIndex = Index<struct SpeedscopeFrameTag>;
  struct Named {
    FunctionIndex function;
    ProcessIndex process;
  };
  struct Entry {
    ProcessIndex process;  // The root, if there is one.
    StackIndex stack;
    int64_t weight = 0;
  };

  void WriteWholeSelection() {
    std::vector<Entry> entries;
    entries.reserve(input_.profile.stacks.size());
    for (const WeightedStack& entry : input_.profile.stacks) {
      entries.push_back({trace_.threads[entry.thread].process, entry.stack, entry.weight.value});
    }
    SortBy(entries, &Entry::process);
    WriteProfile(input_.Title(), entries);
  }

  void WriteThreads() {
    const Table<ThreadIndex, Column<TimedStack>> events = input_.EventsByThread();
    Table<ThreadIndex, int64_t> weights(trace_.threads.size());
    for (const WeightedStack& entry : input_.profile.stacks)
      weights[entry.thread] += entry.weight.value;
    std::vector<ThreadIndex> threads;
    for (const ThreadIndex thread : weights.indexes()) {
      if (weights[thread] > 0) threads.push_back(thread);
    }
    SortBy(threads, [&](ThreadIndex thread) { return -weights[thread]; });

    for (const ThreadIndex thread : threads) {
      std::vector<Entry> entries;
      for (const TimedStack& event : events[thread]) {
        if (entries.empty() || entries.back().stack != event.stack)
          entries.push_back({.stack = event.stack});
        entries.back().weight += event.value;
      }
      WriteProfile(trace_.ThreadInProcess(thread), entries);
    }
  }

  void WriteProfile(std::string_view name, std::span<const Entry> entries) {
    int64_t total = 0;
    json_.BeginObject();
    json_.Field("type", "sampled");
    json_.Field("name", name);
    json_.Field("unit", SpeedscopeNameOf(input_.metric().unit));
    json_.Key("samples").BeginArray();
    for (const Entry& entry : entries) {
      total += entry.weight;
      json_.BeginArray();
      if (entry.process.valid()) WriteIndex(of_process_[entry.process], {.process = entry.process});
      for (const FunctionIndex function : paths_.Of(entry.stack)) {
        WriteIndex(of_function_[function], {.function = function});
      }
      json_.EndArray();
    }
    json_.EndArray();
    json_.List("weights", entries, &Entry::weight);
    json_.Field("startValue", 0);
    json_.Field("endValue", total);
    json_.EndObject();
  }

  void WriteIndex(NamedIndex& index, const Named& frame) {
    if (!index.valid()) index = frames_.Add(frame);
    json_.Value(index);
  }

  void WriteFrame(const Named& frame) {
    if (frame.process.valid()) return json_.Field("name", trace_.ProcessLabel(frame.process));
    const FunctionInfo info = input_.functions.Describe(frame.function);
    json_.Field("name", info.label);
    // speedscope colours by file.
    const std::string_view file = info.url.empty() ? info.module : info.url;
    if (!file.empty()) json_.Field("file", file);
    if (!info.url.empty() && info.line != 0) json_.Field("line", info.line);
  }

  const ExportInput& input_;
  const Trace& trace_;
  StackPaths paths_;
  JsonWriter json_;
  Table<FunctionIndex, NamedIndex> of_function_;
  Table<ProcessIndex, NamedIndex> of_process_;
  Table<NamedIndex, Named> frames_;
};

}  // namespace

void WriteSpeedscope(const ExportInput& input, Output& out) {
  SpeedscopeWriter(input, out).Write();
}

}  // namespace tracelode
