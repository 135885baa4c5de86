#include "viewer/query.h"

#include <fmt/format.h>

#include <charconv>

#include "base/error.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "base/text/url.h"

namespace tracelode::viewer {
namespace {

[[noreturn]] void RefuseValue(std::string_view key, std::string_view value) {
  throw UsageError(fmt::format("'{}' is no value for {} in this trace", value, key));
}

// In order. See Query::ExpandBitmap().
std::string ListOfRows(const std::vector<uint32_t>& rows) {
  std::string list = fmt::format("{}", fmt::join(rows, ","));
  constexpr size_t kLongestList = 200;
  if (list.size() <= kLongestList) return list;
  std::vector<uint8_t> digits(rows.back() / 4 + 1);
  for (const uint32_t row : rows) digits[row / 4] |= static_cast<uint8_t>(1U << row % 4);
  return digits.size() < list.size() ? fmt::format("x{:x}", fmt::join(digits, "")) : list;
}

// Every thread of a process is shorter as the process.
void AddThreadParameters(const Trace& trace, const Selection& selection,
                         std::vector<std::string>& parts) {
  std::vector<uint32_t> rows;
  if (selection.request().NamesThreads()) {
    for (const ThreadIndex thread : trace.threads.indexes()) {
      if (selection.Includes(thread)) rows.push_back(thread.value());
    }
    parts.push_back("threads=" + ListOfRows(rows));
  } else if (!selection.request().processes.empty()) {
    for (const ProcessIndex process : trace.processes.indexes()) {
      if (selection.Includes(process)) rows.push_back(process.value());
    }
    parts.push_back("processes=" + ListOfRows(rows));
  }
}

}  // namespace

std::string Query::Text(const std::string& key) const {
  const auto found = parameters_.find(key);
  return found == parameters_.end() ? "" : found->second;
}

std::vector<std::string> Query::Texts(const std::string& key) const {
  std::vector<std::string> texts;
  const auto [first, last] = parameters_.equal_range(key);
  for (auto parameter = first; parameter != last; ++parameter) texts.push_back(parameter->second);
  return texts;
}

int64_t Query::Number(const std::string& key, int64_t lowest, int64_t highest,
                      int64_t if_absent) const {
  const std::string text = Text(key);
  if (text.empty()) return if_absent;
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < lowest ||
      number > highest) {
    RefuseValue(key, text);
  }
  return number;
}

std::optional<uint64_t> Query::Address(const std::string& key) const {
  const std::string text = Text(key);
  if (text.empty()) return std::nullopt;
  const std::optional<uint64_t> address = ParseHex(text);
  if (!address) RefuseValue(key, text);
  return address;
}

TimeRange Query::Time(TimeRange if_absent) const {
  constexpr TimeNs kFarthest = TimeNs{1} << 61;  // Differences cannot overflow.
  const TimeRange time = {Number("from", -kFarthest, kFarthest, if_absent.begin),
                          Number("to", -kFarthest, kFarthest, if_absent.end)};
  if (time.empty()) throw UsageError("the selection must begin before it ends");
  return time;
}

SelectionRequest Query::Request(const Trace& trace) const {
  SelectionRequest request = {.time = Time(),
                              .during = Texts("during"),
                              .allocators = Texts("allocator"),
                              .include_idle = Flag("idle"),
                              .include_open_waits = Flag("openWaits")};
  if (const std::string state = Text("state"); !state.empty()) {
    const std::optional<WaitPart> part = FindWaitPart(state);
    if (!part) RefuseValue("state", state);
    request.wait_part = *part;
  }

  std::vector<ThreadIndex> threads = Rows<ThreadIndex>("threads", trace.threads.size());
  const std::vector<ProcessIndex> processes =
      Rows<ProcessIndex>("processes", trace.processes.size());
  // As --process does, which for waits and memory differs from naming all its threads.
  if (threads.empty() && !processes.empty()) request.picked_processes = processes;
  if (threads.empty()) return request;
  Table<ProcessIndex, bool> is_picked(trace.processes.size());
  for (const ProcessIndex process : processes) is_picked[process] = true;
  for (const ThreadIndex thread : trace.threads.indexes()) {
    if (is_picked[trace.threads[thread].process]) threads.push_back(thread);
  }
  request.picked_threads = std::move(threads);
  return request;
}

std::string Query::ExpandBitmap(std::string_view key, const std::string& text) {
  std::string_view digits = text;
  if (!TakePrefix(digits, "x")) return text;
  std::vector<size_t> rows;
  for (size_t position = 0; position < digits.size(); ++position) {
    const std::optional<uint64_t> bits = ParseHex(digits.substr(position, 1));
    if (!bits) RefuseValue(key, text);
    for (size_t bit = 0; bit < 4; ++bit) {
      if ((*bits >> bit & 1) != 0) rows.push_back(4 * position + bit);
    }
  }
  return fmt::format("{}", fmt::join(rows, ","));
}

std::vector<std::string_view> Query::PartsOf(std::string_view list) {
  std::vector<std::string_view> parts;
  while (!list.empty()) parts.push_back(TakeUntil(list, ','));
  return parts;
}

size_t Query::ParseRow(std::string_view key, std::string_view text, size_t table_size) {
  const std::optional<uint64_t> row = ParseDecimal(text);
  if (!row || *row >= table_size) RefuseValue(key, text);
  return *row;
}

std::string ParametersOf(const Trace& trace, const Selection& selection) {
  const SelectionRequest& request = selection.request();
  std::vector<std::string> parts;
  AddThreadParameters(trace, selection, parts);
  if (request.time.begin != kBeforeTrace)
    parts.push_back(fmt::format("from={}", request.time.begin));
  if (request.time.end != kAfterTrace) parts.push_back(fmt::format("to={}", request.time.end));
  for (const std::string& glob : request.during) parts.push_back("during=" + PercentEncode(glob));
  for (const std::string& glob : request.allocators)
    parts.push_back("allocator=" + PercentEncode(glob));
  if (request.include_idle) parts.emplace_back("idle=1");
  if (request.include_open_waits) parts.emplace_back("openWaits=1");
  if (request.wait_part != WaitPart::kWhole)
    parts.push_back(fmt::format("state={}", NameOf(request.wait_part)));
  return fmt::format("{}", fmt::join(parts, "&"));
}

}  // namespace tracelode::viewer
