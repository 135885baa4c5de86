#pragma once

#include <string>
#include <vector>

#include "record/request.h"
#include "speedometer/settings.h"

namespace tracelode::speedometer {

// Each word is a name or a path, with or without "NAME=" before it. Throws an Error for one that is
// neither Firefox nor Chromium.
std::vector<Browser> FindBrowsers(const std::vector<std::string>& words, const Settings& settings,
                                  const RunPlan& plan);

// Whether it can be the name of a file in the archive, on any system.
bool IsBrowserName(std::string_view name);

// To record the browser on `url`, with a new profile and no network.
record::RecordRequest RequestFor(const Browser& browser, const Settings& settings,
                                 const RunPlan& plan, const std::string& url);

}  // namespace tracelode::speedometer
