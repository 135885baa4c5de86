#include "formats/gecko/gecko_json.h"

#include <cmath>

#include "base/text/units.h"
#include "base/text/utf8.h"

namespace tracelode::gecko {
namespace {

// Newer versions write ids as text.
std::optional<uint64_t> IdIn(const json::Scalar& value) {
  return value.whole_number ? value.whole_number : ParseDecimal(value.text);
}

std::string TextIn(const json::Scalar& value) {
  return NarrowToUtf8(AsBytes(value.text));
}

void FollowThread(json::Pattern& pattern, const std::function<JsonThread&()>& thread) {
  pattern["pid"].on_value = [=](const json::Scalar& value) { thread().pid = IdIn(value); };
  pattern["tid"].on_value = [=](const json::Scalar& value) { thread().tid = IdIn(value); };
  pattern["name"].on_value = [=](const json::Scalar& value) { thread().name = TextIn(value); };
  pattern["processName"].on_value = [=](const json::Scalar& value) {
    thread().process_name = TextIn(value);
  };
  pattern["eTLD+1"].on_value = [=](const json::Scalar& value) {
    thread().site_url = TextIn(value);
  };
  pattern["stringTable"].Elements().on_value = [=](const json::Scalar& value) {
    thread().strings.push_back(TextIn(value));
  };
  JsonTable::Follow(pattern["frameTable"], [=]() -> JsonTable& { return thread().frames; });
  JsonTable::Follow(pattern["stackTable"], [=]() -> JsonTable& { return thread().stacks; });
  JsonTable::Follow(pattern["samples"], [=]() -> JsonTable& { return thread().samples; });
  JsonTable::Follow(pattern["markers"], [=]() -> JsonTable& { return thread().markers; });
}

}  // namespace

void JsonTable::Follow(json::Pattern& pattern, const std::function<JsonTable&()>& current) {
  pattern["schema"].on_text = [=](std::string_view text) { current().schema_ = text; };
  json::Pattern& row = pattern["data"].Elements();
  row.on_value = [=](const json::Scalar& /*start*/) {
    JsonTable& table = current();
    table.row_starts_.push_back({table.cells_.size(), table.objects_.size()});
  };
  row.Elements().on_value = [=](const json::Scalar& cell) {
    current().cells_.push_back(cell.is_number ? cell.number : NAN);
  };
  row.Elements().on_text = [=](std::string_view text) { current().objects_ += text; };
}

uint64_t JsonTable::ColumnOf(const char* name) const {
  return json::WholeNumberOf(json::Member(json::Parse(schema_), name)).value_or(UINT64_MAX);
}

std::optional<double> JsonTable::NumberAt(size_t row, uint64_t column) const {
  const size_t first = row_starts_[row].cell;
  if (column >= EndOf(row).cell - first || std::isnan(cells_[first + column])) return std::nullopt;
  return cells_[first + column];
}

std::optional<uint64_t> JsonTable::IndexAt(size_t row, uint64_t column) const {
  constexpr double kLargest = 1e18;
  const std::optional<double> number = NumberAt(row, column);
  if (!number || *number < 0) return std::nullopt;
  return static_cast<uint64_t>(std::min(*number, kLargest));
}

std::string_view JsonTable::ObjectOf(size_t row) const {
  const size_t first = row_starts_[row].text;
  return std::string_view(objects_).substr(first, EndOf(row).text - first);
}

std::vector<JsonProcess> ReadProcesses(const Input& file) {
  std::vector<JsonProcess> processes;
  std::vector<size_t> open;  // A process lists its children inside itself.
  const auto process = [&]() -> JsonProcess& { return processes[open.back()]; };

  json::Pattern pattern;
  pattern.on_value = [&](const json::Scalar& value) {
    if (!value.is_object) return;
    open.push_back(processes.size());
    processes.emplace_back();
  };
  pattern.on_object_end = [&] { open.pop_back(); };
  pattern["processes"].SetElements(pattern);
  pattern["meta"].on_text = [&](std::string_view text) { process().meta = json::Parse(text); };
  pattern["libs"].on_text = [&](std::string_view text) { process().libraries = json::Parse(text); };
  pattern["counters"].on_text = [&](std::string_view text) {
    process().counters = json::Parse(text);
  };
  pattern["threads"].on_array_end = [&] { process().has_threads = true; };
  json::Pattern& thread = pattern["threads"].Elements();
  thread.on_value = [&](const json::Scalar& value) {
    if (value.is_object) process().threads.emplace_back();
  };
  FollowThread(thread, [&]() -> JsonThread& { return process().threads.back(); });
  json::ReadStream(file, pattern);
  return processes;
}

}  // namespace tracelode::gecko
