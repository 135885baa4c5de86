#include "record/windows/task/task_protocol.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "record/scheduled_task.h"
#include "record/url_filters.h"
#include "record/windows/etw/sessions.h"

namespace tracelode::record {
namespace {

using std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr std::string_view kGreeting = "tracelode-task 1";

// Such as firefox.exe, and nothing that could lead to another registry key.
bool IsProgramName(std::string_view name) {
  constexpr size_t kLongest = 64;
  const auto is_plain = [](char character) {
    return IsAsciiAlphanumeric(character) ||
           std::string_view("-_+. ").find(character) != std::string_view::npos;
  };
  return name.size() <= kLongest && AsciiLower(name).ends_with(".exe") &&
         IsAsciiAlphanumeric(name.front()) && std::all_of(name.begin(), name.end(), is_plain);
}

void TakeOption(std::string_view line, EtwOptions& options) {
  const std::string_view name = TakeUntil(line, ' ');
  const auto number = [&](uint32_t highest) {
    const uint64_t value = ParseDecimal(line).value_or(UINT64_MAX);
    if (value > highest) throw Error(fmt::format("its {} is not a number up to {}", name, highest));
    return static_cast<uint32_t>(value);
  };
  if (name == "rate") {
    options.rate = number(kHighestEtwRate);
  } else if (name == "waits") {
    options.has_waits = number(1) != 0;
  } else if (name == "vm") {
    options.records_vm = number(1) != 0;
  } else if (name == "io") {
    options.records_io = number(1) != 0;
  } else if (name == "faults") {
    options.records_faults = number(1) != 0;
  } else if (name == "heap") {
    options.records_heap = number(1) != 0;
  } else if (name == "heap-pid") {
    options.heap_pid = number(INT32_MAX);
  } else if (name == "heap-program") {
    if (!IsProgramName(line))
      throw Error("--heap needs a program with a plain name, such as app.exe");
    options.heap_program = line;
  } else if (name == "megabytes") {
    options.max_megabytes = number(UINT32_MAX);
  } else if (name == "ring") {
    options.is_ring = number(1) != 0;
  } else if (name == "url-filter") {
    options.url_filters.emplace_back(line);
    CheckUrlFilters(options.url_filters);
  } else {
    throw Error("the request has an option that the task does not accept");
  }
}

EtwOptions ReceiveOptions(TaskLine& line) {
  constexpr int kMostLines = 256;
  const steady_clock::time_point deadline = steady_clock::now() + 30s;
  const auto next = [&] {
    return line.Receive(
        std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_clock::now()));
  };
  if (next() != kGreeting) throw Error("the task is of another version; install it again");
  EtwOptions options;
  for (int count = 0; count < kMostLines; ++count) {
    const std::optional<std::string> text = next();
    if (!text) break;
    if (text == "start") return options;
    TakeOption(*text, options);
  }
  throw Error("the request is not complete");
}

void SendSentence(TaskLine& line, std::string_view kind, std::string sentence) {
  std::replace(sentence.begin(), sentence.end(), '\n', ' ');
  line.Send(fmt::format("{} {}", kind, sentence));
}

void RecordForAccount(TaskLine& line, EtwApi& api, const TaskLimits& limits,
                      const std::string& folder) {
  EtwOptions options = ReceiveOptions(line);
  const auto most_megabytes = static_cast<uint32_t>(limits.max_bytes >> 20);
  if (options.max_megabytes > most_megabytes) {
    throw Error(fmt::format("the task allows files of up to {}", FormatBytes(limits.max_bytes)));
  }
  options.most_megabytes = most_megabytes;
  EtwSessions sessions(api, options, folder);
  line.Send("started");

  const steady_clock::time_point deadline =
      steady_clock::now() + std::chrono::nanoseconds(limits.duration);
  bool is_overdue = false;
  while (!is_overdue && !line.Receive(100ms) && line.is_open() && sessions.IsRunning()) {
    is_overdue = steady_clock::now() >= deadline;
  }
  EtwOutcome outcome = sessions.Stop();
  if (is_overdue) {
    outcome.early_end =
        fmt::format("the task stopped at its limit of {}", FormatDuration(limits.duration));
  }
  if (!outcome.early_end.empty()) SendSentence(line, "ended", outcome.early_end);
  for (const std::string& note : outcome.notes) SendSentence(line, "note", note);
  for (const std::string& path : outcome.files) line.Send(fmt::format("file {}", BaseName(path)));
  line.Send("stopped");
}

void RemoveTaskFiles(const std::string& folder) {
  std::error_code ignored;
  for (const std::string_view name : kTaskFiles)
    std::filesystem::remove(AsPath(folder) / name, ignored);
}

}  // namespace

void ServeTask(TaskLine& line, EtwApi& api, const TaskLimits& limits, const std::string& folder) {
  RemoveTaskFiles(folder);
  try {
    RecordForAccount(line, api, limits, folder);
  } catch (const Error& error) {
    SendSentence(line, "error", error.what());
  }
  const steady_clock::time_point deadline =
      steady_clock::now() + std::chrono::nanoseconds(kTaskReadingTime);
  while (line.is_open() && steady_clock::now() < deadline) line.Receive(1s);
  RemoveTaskFiles(folder);
}

TaskRecording::TaskRecording(std::unique_ptr<TaskLine> line, const EtwOptions& options,
                             std::string folder)
    : line_(std::move(line)), folder_(std::move(folder)) {
  line_->Send(std::string(kGreeting));
  for (const auto& [name, number] :
       std::initializer_list<std::pair<const char*, uint32_t>>{{"rate", options.rate},
                                                               {"waits", options.has_waits},
                                                               {"vm", options.records_vm},
                                                               {"heap", options.records_heap},
                                                               {"heap-pid", options.heap_pid},
                                                               {"megabytes", options.max_megabytes},
                                                               {"ring", options.is_ring}}) {
    line_->Send(fmt::format("{} {}", name, number));
  }
  // A task that an earlier version installed knows neither.
  if (options.records_io) line_->Send("io 1");
  if (options.records_faults) line_->Send("faults 1");
  if (!options.heap_program.empty()) line_->Send("heap-program " + options.heap_program);
  for (const std::string& pattern : options.url_filters) line_->Send("url-filter " + pattern);
  line_->Send("start");
  if (!Listen(3min) || !has_started_) throw Error("the scheduled task did not start to record");
}

bool TaskRecording::IsRunning() {
  while (Listen(0ms)) {
  }
  return !has_stopped_ && line_->is_open();
}

EtwOutcome TaskRecording::Stop() {
  line_->Send("stop");
  while (!has_stopped_) {
    if (!Listen(10min))
      throw Error("the scheduled task has gone; the next recording clears its sessions");
  }
  return outcome_;
}

bool TaskRecording::Listen(std::chrono::milliseconds patience) {
  const std::optional<std::string> text = line_->Receive(patience);
  if (!text) return false;
  std::string_view rest = *text;
  const std::string_view kind = TakeUntil(rest, ' ');
  if (kind == "error") throw Error(fmt::format("the scheduled task says: {}", rest));
  has_started_ |= kind == "started";
  has_stopped_ |= kind == "stopped";
  if (kind == "ended") outcome_.early_end = rest;
  if (kind == "note") outcome_.notes.emplace_back(rest);
  if (kind == "file" && std::find(kTaskFiles.begin(), kTaskFiles.end(), rest) != kTaskFiles.end()) {
    outcome_.files.push_back(PathText(AsPath(folder_) / rest));
  }
  return true;
}

}  // namespace tracelode::record
