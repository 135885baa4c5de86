#pragma once

#include <cstdint>
#include <string>

#include "support/byte_writer.h"

// Small files of each format, whose answers are known. They also seed the fuzzers.
namespace tracelode::test {

// What the clock reads at a scenario's time 0.
constexpr uint64_t kScenarioStartNs = 5'000'000'000'000;

// Adds process 100, app.exe, with threads 1 and 2 and the module app.exe at 0x400000. The kernel is
// at 0xfffff80000000000.
std::string WithApp(const std::string& scenario);

// A scenario with a row in every table that an ETW trace can fill, but those of virtual memory.
std::string RichScenario();
// An .etl file with one of every kind of record. `session` is added to its session line.
std::string EverythingTrace(const std::string& session);

extern const char* const kGeckoProfile;
extern const char* const kCpuProfile;
extern const char* const kBreakpadFile;

// A dump of process 100 in which the frames at 0x10 and at 0x20, both called from "[Thread: main]",
// hold these bytes.
std::string HeapsV2Event(int milliseconds, int first, int second);
// Three of those, out of order.
std::string HeapsV2Trace();
// V8's heap profile of one function, "hoard", which has two samples.
std::string HeapProfile(const std::string& url, int line, int bytes);

// The parts of a jitdump.
std::string DumpHeader();
std::string DumpRecord(uint32_t type, uint64_t time, const ByteWriter& body);
std::string DumpLoad(uint64_t time, uint64_t address, uint64_t size, const std::string& name);

}  // namespace tracelode::test
