#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "analysis/stacks/flat_profile.h"
#include "trace/model/time.h"

// The values of options that several commands have. Each throws a UsageError.
namespace tracelode::cli {

// A number from 1 to `highest`.
uint64_t ParseNumberUpTo(uint64_t highest, std::string_view option, const std::string& text);

// The value of --limit. 0 is no limit.
size_t ParseLimit(const std::string& text, std::string_view option = "--limit");

TimeNs ParseTime(std::string_view option, const std::string& text);

// A percentage up to `highest`, with or without its sign, as a share.
double ParseShare(double highest, std::string_view option, std::string_view text);

FlatOrder ParseOrder(const std::string& text);

// The value of --max-size.
uint64_t ParseSizeLimit(const std::string& text);

// The value of --heap. 0 is every block.
uint64_t ParseHeapInterval(const std::string& text);

}  // namespace tracelode::cli
