#pragma once

#include "trace/model/problems.h"

namespace tracelode::record {

constexpr ProblemKind kLibraryUnreached = {
    "library_unreached", "Processes that have the instrumentation library, and did not report",
    "Another recorder has it, or the program has closed its descriptor, or it is a fork that has "
    "not called tracelode_start() itself, or it ended before it was found."};

constexpr ProblemKind kLostReports = {
    "lost_reports", "Reports that the instrumentation library dropped, or that made no sense",
    "Names, heaps and markers may be wrong by those. The recorder was stopped for seconds, or the "
    "program wrote over the library's memory."};

}  // namespace tracelode::record
