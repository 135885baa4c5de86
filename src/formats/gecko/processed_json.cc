#include "formats/gecko/processed_json.h"

#include <cmath>
#include <memory>

#include "base/json/json_stream.h"
#include "base/text/utf8.h"

namespace tracelode::gecko {
namespace {

using json::Pattern;
using json::Scalar;

std::string AsFact(const Scalar& value) {
  return value.is_number ? std::to_string(value.Scaled(1)) : NarrowToUtf8(AsBytes(value.text));
}

void FollowTable(Pattern& pattern, std::initializer_list<const char*> names,
                 const std::function<ColumnTable&()>& table) {
  for (const char* name : names) {
    const auto column = std::make_shared<NumberColumn*>();
    pattern[name].on_value = [=](const Scalar& /*start*/) {
      *column = &(table().columns[name] = {});
    };
    pattern[name].Elements().on_value = [=](const Scalar& cell) {
      if (cell.truth) return (*column)->Add(*cell.truth ? 1 : 0);
      (*column)->Add(cell.is_number ? cell.number : NAN);
    };
  }
  pattern["weightType"].on_value = [=](const Scalar& type) { table().weight_type = type.text; };
}

void FollowCode(Pattern& owner, const std::function<CodeTables&()>& code) {
  owner["stringArray"].Elements().on_value = [=](const Scalar& text) {
    code().strings.Add(AsFact(text));
  };
  FollowTable(owner["stackTable"], {"frame", "prefix", "prefixOffset"},
              [=]() -> ColumnTable& { return code().stacks; });
  FollowTable(owner["frameTable"],
              {"func", "address", "inlineDepth", "category", "subcategory", "implementation",
               "line", "lib"},
              [=]() -> ColumnTable& { return code().frames; });
  FollowTable(owner["funcTable"],
              {"name", "isJS", "resource", "fileName", "source", "lineNumber", "columnNumber"},
              [=]() -> ColumnTable& { return code().functions; });
  FollowTable(owner["resourceTable"], {"lib", "name"},
              [=]() -> ColumnTable& { return code().resources; });
  FollowTable(owner["sources"], {"filename"}, [=]() -> ColumnTable& { return code().sources; });
}

void FollowProcessedThread(Pattern& pattern, std::vector<ProcessedThread>& threads) {
  pattern.on_value = [&](const Scalar& value) {
    if (value.is_object) threads.emplace_back();
  };
  for (const char* key : {"name", "pid", "tid", "processName", "processType", "eTLD+1"})
    pattern[key].on_value = [&threads, key](const Scalar& value) {
      threads.back().facts[key] = AsFact(value);
    };
  FollowCode(pattern, [&]() -> CodeTables& { return threads.back().code; });
  pattern["libs"].on_text = [&](std::string_view text) { threads.back().code.libraries = text; };
  FollowTable(pattern["samples"],
              {"stack", "time", "timeDeltas", "weight", "duration", "threadCPUDelta"},
              [&]() -> ColumnTable& { return threads.back().samples; });
  FollowTable(pattern["jsAllocations"], {"stack", "time", "weight", "duration"},
              [&]() -> ColumnTable& { return threads.back().js_allocations; });
  FollowTable(pattern["nativeAllocations"],
              {"stack", "time", "weight", "duration", "memoryAddress", "threadId"},
              [&]() -> ColumnTable& { return threads.back().native_allocations; });
  FollowTable(pattern["markers"], {"name", "time", "startTime", "endTime", "phase", "category"},
              [&]() -> ColumnTable& { return threads.back().markers; });
  Pattern& data = pattern["markers"]["data"].Elements();
  data.on_value = [&](const Scalar& value) {
    if (!value.is_object && !value.is_array) threads.back().marker_data.Add("");
  };
  data.on_text = [&](std::string_view text) { threads.back().marker_data.Add(text); };
}

void FollowCounter(Pattern& pattern, std::vector<ProcessedCounter>& counters) {
  pattern.on_value = [&](const Scalar& value) {
    if (value.is_object) counters.emplace_back();
  };
  pattern["name"].on_value = [&](const Scalar& value) { counters.back().name = AsFact(value); };
  pattern["category"].on_value = [&](const Scalar& value) {
    counters.back().category = AsFact(value);
  };
  pattern["pid"].on_value = [&](const Scalar& value) { counters.back().pid = AsFact(value); };
  // Before version 48 the samples are in a list of one group, and before 26 in one group.
  Pattern& groups = pattern["sampleGroups"];
  for (Pattern* owner : {&pattern, &groups, &groups.Elements()}) {
    FollowTable((*owner)["samples"], {"time", "timeDeltas", "count"},
                [&]() -> ColumnTable& { return counters.back().samples; });
  }
}

}  // namespace

std::optional<double> NumberColumn::NumberAt(std::optional<uint64_t> row) const {
  if (!row || *row >= cells_.size() || std::isnan(cells_[*row])) return std::nullopt;
  return cells_[*row];
}

std::optional<uint64_t> NumberColumn::operator[](std::optional<uint64_t> row) const {
  const std::optional<double> number = NumberAt(row);
  if (!number || *number < 0) return std::nullopt;
  return Scalar{.number = *number}.Scaled(1);
}

const NumberColumn& ColumnTable::operator[](std::string_view name) const {
  static const NumberColumn kEmpty;
  const auto found = columns.find(name);
  return found == columns.end() ? kEmpty : found->second;
}

std::string_view ProcessedThread::Fact(std::string_view key) const {
  const auto found = facts.find(key);
  return found == facts.end() ? std::string_view() : found->second;
}

ProcessedJson ReadProcessedJson(const Input& file) {
  ProcessedJson profile;
  Pattern document;
  document["meta"].on_text = [&](std::string_view text) { profile.meta = json::Parse(text); };
  document["libs"].on_text = [&](std::string_view text) { profile.shared.libraries = text; };
  FollowCode(document["shared"], [&]() -> CodeTables& { return profile.shared; });
  Pattern& thread = document["threads"].Elements();
  FollowProcessedThread(thread, profile.threads);
  thread["jsTracer"].on_object_end = [&] { ++profile.js_tracer_count; };
  FollowCounter(document["counters"].Elements(), profile.counters);
  json::ReadStream(file, document);
  return profile;
}

}  // namespace tracelode::gecko
