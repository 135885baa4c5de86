#pragma once

#include <cstddef>
#include <cstdint>

// What the self-test's workload does, and so what its recording must show.
namespace tracelode::record::known_work {

constexpr int64_t kSpinMilliseconds = 600;
constexpr int64_t kSleepMilliseconds = 300;
constexpr size_t kBlockCount = 100;
constexpr size_t kBlockBytes = 10'000;
constexpr size_t kReportedBytes = 12'345;
constexpr size_t kReservedBytes = size_t{64} << 20;
constexpr const char* kGeneratedFunction = "selfTestLoop";
constexpr const char* kSleepMarker = "self-test sleep";

}  // namespace tracelode::record::known_work
