#include "trace/engines/process_roles.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/text/text.h"
#include "base/text/url.h"

namespace tracelode {
namespace {

constexpr std::string_view kGeckoMain = "GeckoMain";
constexpr std::string_view kChromiumBrowserMain = "CrBrowserMain";
constexpr std::string_view kChromiumRendererMain = "CrRendererMain";

struct ChildRole {
  std::string_view word;
  std::string_view role;
  std::string_view main_thread = kGeckoMain;
};

constexpr auto kChromiumChildren = std::to_array<ChildRole>({
    {" --type=renderer", kRendererRole, kChromiumRendererMain},
    {" --type=gpu-process", kGpuRole, "CrGpuMain"},
    {" --utility-sub-type=network.mojom.NetworkService", kNetworkRole, "CrUtilityMain"},
    {" --utility-sub-type=", "utility", "CrUtilityMain"},
    {" --type=zygote", "zygote", ""},
});

// Firefox's word is the last of the line.
constexpr auto kFirefoxChildren = std::to_array<ChildRole>({
    {" tab", kRendererRole},
    {" gpu", kGpuRole},
    {" socket", kNetworkRole},
    {" rdd", "media"},
    {" gmplugin", "media"},
    {" utility", "utility"},
    {" forkserver", "zygote"},
});

const ChildRole* ChildRoleOf(std::string_view command_line) {
  const auto has = [&](std::string_view word) { return command_line.find(word) != word.npos; };
  for (const ChildRole& child : kChromiumChildren) {
    if (has(child.word)) return &child;
  }
  for (const ChildRole& child : kFirefoxChildren) {
    if (command_line.ends_with(child.word) && has(" -contentproc")) return &child;
  }
  return nullptr;
}

}  // namespace

void AssignBrowserRoles(Trace& trace) {
  Table<ProcessIndex, std::string_view> main_threads(trace.processes.size());
  std::vector<std::pair<ProcessIndex, bool>> children;  // With whether it is Firefox's.
  for (const ProcessIndex index : trace.processes.indexes()) {
    Process& process = trace.processes[index];
    const ChildRole* child = ChildRoleOf(trace.strings[process.command_line]);
    if (child == nullptr) continue;
    process.role = trace.strings.Intern(child->role);
    main_threads[index] = child->main_thread;
    children.emplace_back(index, child->main_thread == kGeckoMain);
  }
  if (children.empty()) return;

  HashMap<OsId, std::vector<ProcessIndex>> by_pid;
  for (const ProcessIndex index : trace.processes.indexes())
    by_pid[trace.processes[index].pid].push_back(index);
  for (const auto& [index, is_firefox] : children) {
    const Process child = trace.processes[index];
    for (const ProcessIndex candidate : by_pid[child.parent_pid]) {
      Process& parent = trace.processes[candidate];
      if (parent.role.valid() || parent.name != child.name ||
          !parent.lifetime.Contains(child.lifetime.begin))
        continue;
      parent.role = trace.strings.Intern(kBrowserRole);
      main_threads[candidate] = is_firefox ? kGeckoMain : kChromiumBrowserMain;
    }
  }
  for (const ThreadIndex index : trace.threads.indexes()) {
    Thread& thread = trace.threads[index];
    if (thread.tid == trace.processes[thread.process].pid && !main_threads[thread.process].empty())
      thread.name = trace.strings.Intern(main_threads[thread.process]);
  }
}

std::string_view RoleOfMainThread(std::string_view name) {
  if (name == kChromiumBrowserMain) return kBrowserRole;
  if (name == kChromiumRendererMain) return kRendererRole;
  return name == "CrGpuMain" ? kGpuRole : std::string_view();
}

void ParseProcessTitle(std::string_view title, Process& process, StringPool& strings) {
  process.name = strings.Intern(title);
  for (std::string_view rest = title.substr(std::min(title.find(' '), title.size()));
       !rest.empty();) {
    const size_t start = title.size() - rest.size();
    const std::string_view word = TakeUntil(rest, ' ');
    const auto has_it = [&](const ChildRole& child) { return child.role == word; };
    if (word != kBrowserRole &&
        std::none_of(kFirefoxChildren.begin(), kFirefoxChildren.end(), has_it))
      continue;
    process.name = strings.Intern(title.substr(0, start - 1));
    process.role = strings.Intern(word);
    process.site = strings.Intern(rest);
    return;
  }
}

bool HasBrowser(const Trace& trace) {
  return std::any_of(trace.processes.begin(), trace.processes.end(),
                     [](const Process& process) { return process.role.valid(); });
}

bool IsBrowserMainThread(const Trace& trace, ThreadIndex thread) {
  const std::string_view name = trace.strings[trace.threads[thread].name];
  return name == kGeckoMain || name == kChromiumBrowserMain || name == kChromiumRendererMain;
}

std::string_view SiteOfUrl(std::string_view url) {
  const std::optional<UrlParts> parts = SplitUrl(url);
  if (!parts) return {};
  constexpr std::string_view kSeparator = "://";
  return IsHttpUrl(url)
             ? parts->host()
             : url.substr(0, parts->scheme.size() + kSeparator.size() + parts->authority.size());
}

}  // namespace tracelode
