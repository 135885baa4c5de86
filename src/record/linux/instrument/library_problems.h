#pragma once

#include "trace/model/problems.h"

namespace tracelode::record {

constexpr ProblemKind kLibraryUnreached = {
    "library_unreached", "Processes that have the instrumentation library, and did not report",
    "Another recorder is using the library, or the program closed the library's descriptor, or the "
    "process is a fork that has not called tracelode_start() itself, or it ended before the "
    "recorder found it."};

constexpr ProblemKind kLostReports = {
    "lost_reports", "Reports that the instrumentation library dropped, or that were invalid",
    "Names, heaps and markers may be missing or wrong. The recorder was stopped for seconds, or "
    "the program wrote over the library's memory."};

}  // namespace tracelode::record
