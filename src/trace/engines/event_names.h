#pragma once

#include <string>
#include <string_view>

#include "trace/model/trace.h"

// What the engines call their events, in whichever format they come.
namespace tracelode {

// The providers of the markers that engines give outside ETW.
constexpr std::string_view kChromiumEvents = "Chromium";
constexpr std::string_view kGeckoEvents = "Gecko";
constexpr std::string_view kV8Events = "V8";

// The provider of the slices that Tracelode makes of Windows' own events, and names itself.
constexpr std::string_view kWindowsEvents = "Windows";
constexpr std::string_view kDiskReadSlice = "Disk read";
constexpr std::string_view kFileField = "file";

// The slice that a recorder makes of a request's first and last event.
constexpr std::string_view kRequestSlice = "Request";

// For the trace events of Blink and V8, and for Gecko's markers. kNone for one that says too
// little. The name must be the engine's, since a page can give its own measures any.
SliceCategory CategoryOfChromiumEvent(std::string_view name);
SliceCategory CategoryOfGeckoMarker(std::string_view name);

// Whether Chromium's or Node's list of trace categories is that of a page's own marks and timers.
bool IsUserTimingCategory(std::string_view categories);

// Whether a detail of Chromium's event says what ran. The rest, such as the ids of frames and the
// outlines of boxes, would only fill the trace. The result is empty, or `key` with a lasting life.
std::string_view KeptFieldKey(std::string_view key);

bool IsGeckoSlice(const Trace& trace, const Marker& marker);

// An engine's text for a slice's field: without passwords, and cut, since a URL can hold a file.
std::string AsFieldText(std::string_view text);

}  // namespace tracelode
