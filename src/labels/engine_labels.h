#pragma once

#include <string_view>

#include "trace/model/trace.h"

// The built-in labels that slices and threads' roles give, and not only rules.
namespace tracelode {

constexpr std::string_view kScriptLabel = "JS";
constexpr std::string_view kNativeUnderScriptLabel = "Native code called by scripts";

// Whether a frame of kind `label` with this name counts under it, whatever the rules.
bool IsEngineLabel(std::string_view name);

// That of a browser's thread which has one job. Otherwise empty.
std::string_view LabelOfThread(const Trace& trace, ThreadIndex thread);

// Stock Firefox tells less apart than Chromium, so to compare them a label counts under one that
// both can have.
std::string_view LabelInBothEngines(std::string_view label);

enum class Engine { kGecko, kV8 };

bool HasSlicesOf(Engine engine, const Trace& trace);

}  // namespace tracelode
