// The same recording for Microsoft's tools: a batch file for xperf, or a profile for WPR.

#include "record/windows/etw/printed_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text/markup.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "record/runtimes/node/node_etw.h"
#include "record/runtimes/runtime.h"
#include "record/windows/etw/command_line.h"
#include "record/windows/etw/plan.h"

namespace tracelode::record {
namespace {

constexpr uint32_t kPrintedRingMegabytes = 1024;
constexpr const char* kPrintedProfile = R"(%TEMP%\tracelode-profile)";

std::string_view UsualExtensionOf(std::string_view program) {
  const std::string name = AsciiLower(BaseName(program));
  return name == "npm" || name == "npx" || name == "yarn" || name == "pnpm" ? ".cmd" : ".exe";
}

// What both forms say. The launch is that of the machine to come, so no file is looked at.
struct PrintedPlan {
  explicit PrintedPlan(const RecordRequest& request) {
    if (!request.command.empty()) {
      launch = {request.command.front(), request.command};
      if (!AsPath(launch.program).has_extension())
        launch.program += UsualExtensionOf(launch.program);
      const Runtime& command = RuntimeOf(request, launch);
      for (const Runtime* runtime : RuntimesUnder(command)) {
        // On Windows, a browser needs flags, which no script would pass on.
        if (runtime->prepare_printed != nullptr && (runtime == &command || !runtime->is_browser))
          has_profile |= runtime->prepare_printed(request, kPrintedProfile, launch);
      }
    }
    options = EtwOptions::Of(request, launch.program);
    if (options.is_ring && options.max_megabytes == 0)
      options.max_megabytes = kPrintedRingMegabytes;
  }

  std::string HeapKey() const {
    return fmt::format(
        R"("HKLM\Software\Microsoft\Windows NT\CurrentVersion\Image File Execution Options\{}")",
        options.heap_program);
  }

  // It keeps the user's own options, and sets none for a Node that is too old.
  std::string NodeOptionsLine(const std::string& ours) const {
    const std::string node =
        IsNodeProgram(launch.program) ? WindowsCommandLine({launch.words.front()}) : "node";
    return fmt::format(
        "{0} {1} --version >nul 2>&1 && if defined NODE_OPTIONS "
        R"cmd((set "NODE_OPTIONS={2} %NODE_OPTIONS%") else set "NODE_OPTIONS={2}")cmd",
        node, kNodeEtwFlag, ours);
  }

  // The lines that come between a start and a stop.
  std::vector<std::string> RunningLines(const RecordRequest& request) const {
    std::vector<std::string> lines;
    if (!options.heap_program.empty())
      lines.push_back("reg add " + HeapKey() + " /v TracingFlags /t REG_DWORD /d 1 /f");
    for (const auto& [name, value] : launch.environment) {
      lines.push_back(name == "NODE_OPTIONS" ? NodeOptionsLine(value)
                                             : fmt::format(R"(set "{}={}")", name, value));
    }
    const bool waits_for_command = !launch.words.empty() && !request.duration;
    if (!launch.words.empty()) {
      // By itself, start leaves a batch file's prompt open.
      lines.push_back(fmt::format(R"(start "" /b {}{}{})", waits_for_command ? "/wait " : "",
                                  IsBatchFile(launch.program) ? "cmd /c call " : "",
                                  WindowsCommandLine(launch.words)));
    }
    if (has_profile && waits_for_command)
      lines.push_back(fmt::format(R"(rmdir /s /q "{}")", kPrintedProfile));
    if (request.duration)
      lines.push_back(fmt::format("timeout /t {}", (*request.duration + kSecond - 1) / kSecond));
    if (launch.words.empty() && !request.duration) lines.emplace_back("pause");
    if (!options.heap_program.empty())
      lines.push_back("reg delete " + HeapKey() + " /v TracingFlags /f");
    return lines;
  }

  Launch launch;
  EtwOptions options;
  bool has_profile = false;
};

template <typename Rows, typename Name>
std::string JoinedByPlus(const Rows& rows, const Name& name_of) {
  std::string joined;
  for (const auto& row : rows)
    joined += fmt::format("{}{}", joined.empty() ? "" : "+", std::invoke(name_of, row));
  return joined;
}

// In a batch file, a single one starts a variable.
std::string WithPercentSignsDoubled(std::string_view word) {
  std::string doubled;
  for (const char character : word) doubled.append(character == '%' ? 2 : 1, character);
  return doubled;
}

std::string XperfFormOf(const EtwProvider& provider) {
  const std::string form = fmt::format("{}:{:#x}:{}{}", provider.name, provider.keywords,
                                       provider.level, provider.has_stacks ? ":'stack'" : "");
  return form.find(' ') == std::string::npos ? form : '"' + form + '"';
}

std::string Base64Of(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    uint32_t bits = 0;
    for (size_t i = 0; i < group.size(); ++i)
      bits |= static_cast<uint8_t>(group[i]) << (16 - 8 * i);
    for (size_t i = 0; i < 4; ++i)
      text += i <= group.size() ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

std::string WprCollector(std::string_view element, std::string_view id, std::string_view name,
                         const EtwOptions& options) {
  std::string text = fmt::format(
      "    <{} Id=\"{}\" Name=\"{}\">\n      <BufferSize Value=\"1024\"/>\n      <Buffers "
      "Value=\"256\"/>\n",
      element, id, name);
  if (options.max_megabytes != 0) {
    text += fmt::format("      <MaximumFileSize Value=\"{}\" FileMode=\"{}\"/>\n",
                        options.max_megabytes, options.is_ring ? "Circular" : "Sequential");
  }
  return text + fmt::format("    </{}>\n", element);
}

// <Keywords><Keyword Value="…"/></Keywords>, or nothing without values.
std::string WprList(std::string_view element, const std::vector<std::string>& values) {
  if (values.empty()) return "";
  std::string text = fmt::format("      <{}s>\n", element);
  for (const std::string& value : values)
    text += fmt::format("        <{} Value=\"{}\"/>\n", element, value);
  return text + fmt::format("      </{}s>\n", element);
}

template <typename Rows>
std::vector<std::string> WprNamesOf(const Rows& rows) {
  std::vector<std::string> names;
  names.reserve(rows.size());
  for (const auto& row : rows) names.emplace_back(row.wpr_name);
  return names;
}

std::string WprProvider(const EtwProvider& provider, size_t number) {
  const std::string keywords = fmt::format("{:#x}", provider.keywords);
  std::string text = fmt::format(
      "    <EventProvider Id=\"Provider{}\" Name=\"{}\" Level=\"{}\"{}{}>\n", number,
      MarkupText(provider.name), provider.level, provider.has_stacks ? " Stack=\"true\"" : "",
      provider.may_be_in_kernel ? " NonPagedMemory=\"true\"" : "");
  text += WprList("Keyword", {keywords});
  if (provider.has_rundown) {
    for (const char* moment : {"Start", "Save"}) {
      text += fmt::format(
          "      <CaptureStateOn{0}>\n        <Keyword Value=\"{1}\"/>\n      "
          "</CaptureStateOn{0}>\n",
          moment, keywords);
    }
  }
  if (!provider.filter.empty()) {
    text += fmt::format("      <CustomFilter Type=\"0x80000000\" Value=\"{}\"/>\n",
                        Base64Of(provider.filter));
  }
  return text + "    </EventProvider>\n";
}

std::string WprHeapProvider(const EtwOptions& options) {
  std::string text = "    <HeapEventProvider Id=\"Heaps\">\n";
  if (options.heap_pid != 0) text += WprList("HeapProcessId", {std::to_string(options.heap_pid)});
  return text + WprList("Stack", {"HeapAllocation", "HeapReallocation"}) +
         "    </HeapEventProvider>\n";
}

// A comment cannot hold the two dashes of a flag, so the commands are a processing instruction.
std::string WprInstructions(const PrintedPlan& plan, const RecordRequest& request) {
  std::vector<std::string> lines = plan.RunningLines(request);
  lines.insert(lines.begin(), "wpr -start profile.wprp!Tracelode -filemode");
  lines.emplace_back("wpr -stop trace.etl");
  if (plan.options.rate != 0 && plan.options.rate != kUsualRate) {
    lines.insert(lines.begin(), fmt::format("wpr -setprofint {}", plan.options.SampleInterval()));
    lines.emplace_back("wpr -resetprofint");
  }
  std::string text = fmt::format("{}", fmt::join(lines, "\n  "));
  for (size_t at = 0; (at = text.find("?>", at)) != std::string::npos;) text.insert(++at, " ");
  return fmt::format("<?usage Save this as profile.wprp, and run as administrator:\n  {}\n?>\n",
                     text);
}

}  // namespace

std::string XperfCommands(const RecordRequest& request) {
  RecordRequest for_batch = request;
  for_batch.url_filters.clear();
  for (std::string& word : for_batch.command) word = WithPercentSignsDoubled(word);
  const PrintedPlan plan(for_batch);
  const EtwOptions& options = plan.options;
  std::string file = "-BufferSize 1024 -MinBuffers 64 -MaxBuffers 512";
  if (options.max_megabytes != 0) file += fmt::format(" -MaxFile {}", options.max_megabytes);
  if (options.is_ring) file += " -FileMode Circular";

  std::vector<std::string> lines = {"@rem Run this as administrator.", "setlocal"};
  const std::string command = WindowsCommandLine(request.command);
  if (std::any_of(command.begin(), command.end(),
                  [](char byte) { return static_cast<uint8_t>(byte) > 127; }))
    lines.emplace_back("chcp 65001 >nul");
  if (!request.url_filters.empty())
    lines.emplace_back("@rem xperf cannot send the URL filter. WPR can.");
  std::string kernel =
      "xperf -on " + JoinedByPlus(KernelFlagsFor(options), &KernelFlag::xperf_name);
  const std::string stacks = JoinedByPlus(WalkedEventsFor(options), &WalkedEvent::xperf_name);
  if (!stacks.empty()) kernel += " -stackwalk " + stacks;
  const bool sets_rate = options.rate != 0 && options.rate != kUsualRate;
  if (sets_rate)
    lines.push_back(fmt::format("xperf -SetProfInt {} cached", options.SampleInterval()));
  lines.push_back(fmt::format("{} {} -f kernel.etl", kernel, file));
  if (options.HasHeapSession()) {
    lines.push_back(fmt::format(
        "xperf -start heap -heap -Pids {} -stackwalk HeapAlloc+HeapRealloc {} -f heap.etl",
        options.heap_pid, file));
  }
  const std::vector<EtwProvider> providers = ProvidersFor(options);
  lines.push_back(fmt::format("xperf -start user -on {} {} -f user.etl",
                              JoinedByPlus(providers, XperfFormOf), file));

  const std::string rundown = "xperf -capturestate user " + XperfFormOf(providers.front());
  lines.push_back(rundown);
  for (const std::string& line : plan.RunningLines(request)) lines.push_back(line);
  lines.push_back(rundown);
  lines.push_back(fmt::format("xperf -stop user{} -stop -d trace.etl",
                              options.HasHeapSession() ? " -stop heap" : ""));
  if (sets_rate) lines.emplace_back("xperf -SetProfInt 10000 cached");
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

std::string WprProfile(const RecordRequest& request) {
  const PrintedPlan plan(request);
  const EtwOptions& options = plan.options;
  std::string text =
      "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n" + WprInstructions(plan, request) +
      "<WindowsPerformanceRecorder Version=\"1.0\" Author=\"Tracelode\">\n  <Profiles>\n";
  text += WprCollector("SystemCollector", "Kernel", "NT Kernel Logger", options);
  text += WprCollector("EventCollector", "User", "Tracelode WPR", options);
  if (options.HasHeapSession())
    text += WprCollector("HeapEventCollector", "Heap", "Tracelode WPR heap", options);
  text += "    <SystemProvider Id=\"System\">\n" +
          WprList("Keyword", WprNamesOf(KernelFlagsFor(options))) +
          WprList("Stack", WprNamesOf(WalkedEventsFor(options))) + "    </SystemProvider>\n";

  std::string provider_ids;
  size_t number = 0;
  for (const EtwProvider& provider : ProvidersFor(options)) {
    text += WprProvider(provider, ++number);
    provider_ids += fmt::format("            <EventProviderId Value=\"Provider{}\"/>\n", number);
  }
  if (options.HasHeapSession()) text += WprHeapProvider(options);

  constexpr std::string_view kHeapUse = R"(        <HeapEventCollectorId Value="Heap">
          <HeapEventProviders>
            <HeapEventProviderId Value="Heaps"/>
          </HeapEventProviders>
        </HeapEventCollectorId>
)";
  return text + fmt::format(
                    R"(    <Profile Id="Tracelode.Verbose.File" {0} LoggingMode="File">
      <Collectors>
        <SystemCollectorId Value="Kernel">
          <SystemProviderId Value="System"/>
        </SystemCollectorId>
        <EventCollectorId Value="User">
          <EventProviders>
{1}          </EventProviders>
        </EventCollectorId>
{2}      </Collectors>
    </Profile>
    <Profile Id="Tracelode.Verbose.Memory" {0} LoggingMode="Memory" Base="Tracelode.Verbose.File"/>
  </Profiles>
</WindowsPerformanceRecorder>
)",
                    R"(Name="Tracelode" Description="As tracelode record" DetailLevel="Verbose")",
                    provider_ids, options.HasHeapSession() ? kHeapUse : "");
}

}  // namespace tracelode::record
