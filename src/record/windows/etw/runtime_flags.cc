#include "record/windows/etw/runtime_flags.h"

#include "base/io/folders.h"
#include "base/io/inputs.h"
#include "base/text/text.h"
#include "formats/perfetto/heap_samples.h"
#include "formats/perfetto/perfetto_reader.h"
#include "formats/perfetto/v8_code.h"
#include "record/runtimes/chromium/chromium.h"
#include "record/runtimes/firefox/firefox.h"

namespace tracelode::record {
namespace {

constexpr const char* kChromiumTraceFolder = "chromium";

void PrepareChromiumForEtw(const RecordRequest& request, Runtime runtime, Launch& launch) {
  // With the first, V8 ignores a filter, and with the second a session that has none.
  std::string v8_flags = request.url_filters.empty() ? "--enable-etw-stack-walking"
                                                     : "--enable-etw-by-custom-filter-only";
  // V8 does not report the code that a collection moves, so it must move none.
  v8_flags += " --interpreted-frames-native-stack --no-compact-code-space";
  launch.MergeFlag("--js-flags", v8_flags, ' ');
  launch.MergeFlag("--enable-features", "EnableEtwExports", ',');
  if (runtime == Runtime::kChromium) {
    // Without these, an elevated Chrome or any Edge may start itself anew, and not as our child.
    launch.AddFlags({"--do-not-de-elevate"});
    if (AsciiLower(BaseName(launch.program)).starts_with("msedge"))
      launch.AddFlags({"--edge-skip-compat-layer-relaunch"});
  }
  if (launch.folder.empty()) return;
  if (runtime == Runtime::kChromium) GiveChromiumProfile(launch);
  if (!launch.HasFlag("--trace-startup") && !launch.HasFlag("--trace-startup-file")) {
    AskForChromiumTrace(request.heap_interval, launch);
  }
}

void PrepareFirefoxForEtw(const RecordRequest& request, Launch& launch) {
  launch.SetVariable("ETW_ENABLED", "1");
  // These two give inline caches and interpreted functions frames of their own.
  launch.SetVariable("JIT_OPTION_enableICFramePointers", "true");
  launch.SetVariable("JIT_OPTION_emitInterpreterEntryTrampoline", "true");
  // Its first process is only a launcher.
  if (!launch.HasFlag("--wait-for-browser")) launch.AddFlags({"--wait-for-browser"});
  if (!launch.folder.empty()) GiveFirefoxProfile(request, launch);
}

}  // namespace

void PrepareForEtw(const RecordRequest& request, Runtime runtime, const NodeSupport& node,
                   Launch& launch) {
  if (runtime == Runtime::kNode) {
    PrepareNodeForEtw(request, node, launch);
  } else if (runtime == Runtime::kFirefox) {
    PrepareFirefoxForEtw(request, launch);
  } else if (runtime != Runtime::kNone) {
    PrepareChromiumForEtw(request, runtime, launch);
  }
}

void AskForChromiumTrace(std::optional<uint64_t> heap_interval, Launch& launch) {
  using perfetto::MessageWriter;
  enum Field : uint32_t {
    kBuffers = 1,
    kSources = 2,
    kStreams = 8,
    kWritePeriod = 9,
    kFlushPeriod = 13
  };
  enum InnerField : uint32_t { kKilobytes = 1, kSourceConfig = 1, kName = 1 };
  constexpr uint64_t kMillisecondsApart = 500;
  MessageWriter config;
  config.Add(kBuffers, MessageWriter().Add(kKilobytes, 128 << 10));
  const auto add_source = [&](const MessageWriter& source) {
    config.Add(kSources, MessageWriter().Add(kSourceConfig, source));
  };
  add_source(MessageWriter().Add(kName, perfetto::kV8DataSource));
  if (heap_interval) add_source(perfetto::HeapSourceConfig(RuntimeHeapInterval(*heap_interval)));
  // It writes as it goes, so a browser that is killed loses only its last second.
  config.Add(kStreams, 1)
      .Add(kWritePeriod, kMillisecondsApart)
      .Add(kFlushPeriod, kMillisecondsApart);

  launch.MergeFlag("--js-flags", "--perfetto-code-logger", ' ');
  launch.AddFlags(
      {"--trace-perfetto-config-file=" + launch.AddFile("perfetto.pb", config.bytes()),
       "--trace-startup-file=" + launch.AddFolder(kChromiumTraceFolder) + "/trace.pftrace"});
}

bool AsksForChromiumTrace(const Launch& launch) {
  return IsFolder(launch.folder + "/" + kChromiumTraceFolder);
}

// Until it is finished, it has a random name.
std::optional<std::string> FindChromiumTrace(const Launch& launch) {
  if (!AsksForChromiumTrace(launch)) return std::nullopt;
  for (const std::string& path : ListFolder(launch.folder + "/" + kChromiumTraceFolder)) {
    const SharedSource file = TryOpenFile(path);
    if (file && perfetto::StartsLikePerfettoTrace(file->Read(0, kHeadSize))) return path;
  }
  return std::nullopt;
}

std::string WindowsCommandLine(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    // The last six matter to cmd.exe, which runs scripts.
    if (!word.empty() && word.find_first_of(" \t\n\"&|<>^%") == std::string::npos) {
      line += word;
      continue;
    }
    line += '"';
    size_t backslashes = 0;
    for (const char character : word) {
      if (character == '"') line.append(backslashes + 1, '\\');
      backslashes = character == '\\' ? backslashes + 1 : 0;
      line += character;
    }
    line.append(backslashes, '\\') += '"';
  }
  return line;
}

}  // namespace tracelode::record
