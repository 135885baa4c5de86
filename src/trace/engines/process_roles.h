#pragma once

#include <string_view>

#include "trace/model/trace.h"

namespace tracelode {

constexpr std::string_view kBrowserRole = "browser";
constexpr std::string_view kRendererRole = "renderer";
constexpr std::string_view kGpuRole = "GPU";
constexpr std::string_view kNetworkRole = "network";

// Gives the processes of browsers their roles, by their command lines. Their main threads get the
// engine's name for them, which Linux is not told since it would become that of the process.
void AssignBrowserRoles(Trace& trace);

// For a trace of Chromium's own, which has its threads' names and no command lines. Empty for a
// thread that tells nothing.
std::string_view RoleOfMainThread(std::string_view name);

// Sets the name, role and site from what Trace::ProcessTitle() made of them.
void ParseProcessTitle(std::string_view title, Process& process, StringPool& strings);

// Whether any process has been given a role.
bool HasBrowser(const Trace& trace);

// Of a browser's interface, or of its pages.
bool IsBrowserMainThread(const Trace& trace, ThreadIndex thread);

// The host, after its scheme unless that is HTTP. Empty for a URL that stands for no site, such as
// about:blank.
std::string_view SiteOfUrl(std::string_view url);

}  // namespace tracelode
