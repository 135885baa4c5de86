#pragma once

#include <filesystem>
#include <string_view>

#include "record/runtimes/launch.h"

namespace tracelode::record {

// From the name that a program was started by, and the file that this leads to.
bool IsChromium(std::string_view name, const std::filesystem::path& program);
bool IsElectron(std::string_view name, const std::filesystem::path& program);

bool NamesChromiumProfile(const Launch& launch);
// With its usual profile, it would hand the URL to a copy that is running.
void UseChromiumProfile(const std::string& folder, Launch& launch);
// A new one, unless the user has named one.
void GiveChromiumProfile(Launch& launch);

// Both have V8 send its code to the system's Perfetto service, which is the recorder.
void PrepareChromium(Launch& launch);
void PrepareElectron(Launch& launch);

}  // namespace tracelode::record
