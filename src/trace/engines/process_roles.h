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

// Whether any process has been given a role.
bool HasBrowser(const Trace& trace);

// Of a browser's interface, or of its pages.
bool IsBrowserMainThread(const Trace& trace, ThreadIndex thread);

// The host, after its scheme unless that is HTTP. Empty for a URL that stands for no site, such as
// about:blank.
std::string_view SiteOfUrl(std::string_view url);

}  // namespace tracelode
