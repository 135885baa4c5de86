#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "record/runtimes/launch.h"

namespace tracelode::record {

// From the name that a program was started by, and the file that this leads to.
bool IsFirefox(std::string_view name, const std::filesystem::path& program);
// Whether the build can write a jitdump. Nothing if its libxul is not beside it.
std::optional<bool> HasJitdumpWriter(const std::filesystem::path& program);

bool NamesFirefoxProfile(const Launch& launch);
void UseFirefoxProfile(const std::string& folder, Launch& launch);
// A new one, unless the user has named one.
void GiveFirefoxProfile(const RecordRequest& request, Launch& launch);
void PrepareFirefox(const RecordRequest& request, Launch& launch);

// The profile that a Firefox with this launch has saved, or is saving.
std::optional<std::string> FindGeckoProfile(const Launch& launch, OsId pid);
// Returns a function that tells, when called now and then, whether that profile is complete.
std::function<bool()> GeckoProfileWatch(const Launch& launch, OsId pid);

}  // namespace tracelode::record
