#include "support/etl/system_scenario.h"

#include <fmt/core.h>

#include <bit>

#include "support/sample_files.h"

namespace tracelode::test {
namespace {

// The scenarios' clock has 10 MHz.
uint64_t TicksAt(uint64_t microseconds) {
  return kScenarioStartNs / 100 + microseconds * 10;
}

std::string RawLine(std::string_view time, std::string_view settings, const ByteWriter& payload) {
  std::string line = fmt::format("\n{} raw {} payload=", time, settings);
  for (const auto byte : payload.bytes()) line += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return line;
}

}  // namespace

std::string FileScenario() {
  constexpr uint64_t kIrp = 0xA000;
  constexpr uint64_t kDiskIrp = 0xA100;
  constexpr uint64_t kObject = 0xB000;
  constexpr uint64_t kKey = 0xC000;
  constexpr uint64_t kOtherKey = 0xD000;
  const std::string path = R"(\Device\HarddiskVolume2\private\diary.txt)";
  const auto end = [&](std::string_view time, uint64_t bytes) {
    return RawLine(time, "group=4 opcode=76 by=1", ByteWriter().U64(kIrp).U64(bytes).U32(0));
  };
  const auto transfer = [&](uint64_t object, uint64_t key, uint64_t bytes) {
    return ByteWriter().U64(512).U64(kIrp).U64(object).U64(key).U32(1).U32(bytes).U64(0);
  };
  return std::string(R"(
    0s volume device='\Device\HarddiskVolume2\' drive='C:\'
    0s switch old=0 new=1
    3100us switch old=1 new=0
    8010us ready tid=1 dpc=1
    8100us switch old=0 new=1 stack=0x400020
    10ms switch old=1 new=0
    12ms ready tid=1 dpc=1
    12ms switch old=0 new=1 stack=0x400040)") +
         // Its key was another file's before.
         RawLine("500us", "group=4 opcode=35", ByteWriter().U64(kKey).Wide("earlier.txt")) +
         RawLine("1ms", "group=4 opcode=64 version=3 by=1 stack=0x400010",
                 ByteWriter().U64(kIrp).U64(kObject).U32(1).Zeros(12).Wide(path)) +
         RawLine("1500us", "group=4 opcode=32", ByteWriter().U64(kKey).Wide(path)) + end("2ms", 1) +
         RawLine("3ms", "group=4 opcode=67 version=3 by=1 stack=0x400020",
                 transfer(kObject, kKey, 4096)) +
         RawLine("3ms", "group=1 opcode=12 version=3 by=1", ByteWriter().U64(kDiskIrp).U32(1)) +
         RawLine(
             "8ms", "group=1 opcode=10 version=3",
             ByteWriter().U64(0).U32(8192).Zeros(12).U64(kKey).U64(kDiskIrp).U64(50'000).U32(1)) +
         end("9ms", 1000) +
         RawLine("13ms", "group=4 opcode=68 version=3 by=1 stack=0x400030",
                 transfer(0xB100, kOtherKey, 300)) +
         end("14ms", 300) +
         RawLine("20ms", "group=4 opcode=36", ByteWriter().U64(kOtherKey).Wide("log.txt"));
}

std::string ProcessorScenario() {
  constexpr uint64_t kKernel = 0xFFFFF80000000000;
  std::string lines = RawLine("1050us", "group=15 opcode=67 cpu=1",
                              ByteWriter().U64(TicksAt(1020)).U64(kKernel + 0x20).U32(0)) +
                      RawLine("1100us", "group=15 opcode=68 cpu=1",
                              ByteWriter().U64(TicksAt(1000)).U64(kKernel + 0x10)) +
                      RawLine("0s", "group=15 opcode=73 version=3",
                              ByteWriter().U32(10).U32(5000).U32(0).Wide("CacheMisses"));
  for (const char* time : {"2ms", "3ms"})
    lines += RawLine(time, "group=15 opcode=47 tid=1 stack=0x400010,0x400020",
                     ByteWriter().U64(0x400020).U32(1).U32(10));
  for (const int opcode : {10, 11, 12}) {
    lines += RawLine(fmt::format("{}ms", opcode), fmt::format("group=2 opcode={} by=2", opcode),
                     ByteWriter().U64(0x7000).U64(0x400050));
  }
  for (const auto& [opcode, bytes] : {std::pair(12, 0), std::pair(10, 1500), std::pair(18, 700)}) {
    // From 192.0.2.1:50000 to 203.0.113.9:443.
    lines += RawLine("5ms", fmt::format("group=6 opcode={}", opcode),
                     ByteWriter().U32(100).U32(bytes).Hex("cb007109c000020101bbc350").Zeros(28));
  }
  return lines;
}

std::string DesktopScenario() {
  const auto event = [](std::string_view time, std::string_view provider, int id,
                        const ByteWriter& payload) {
    return RawLine(time, fmt::format("provider={} id={} version=0 by=1", provider, id), payload);
  };
  const auto single = [](float number) { return std::bit_cast<uint32_t>(number); };
  const char* const win32k = "8c416c79-d49b-4f01-a467-e56d3aa8234c";
  const char* const main = "231cf54b-22a0-49e4-a59a-47052a30ffed";
  const char* const input = "70e2503b-c6f3-4780-b323-bd8ed0c61bf8";
  return event("10ms", win32k, 2, ByteWriter().U32(1).U32(2)) +
         event("400ms", win32k, 37,
               ByteWriter()
                   .U32(0)
                   .U32(350)
                   .U32(250)
                   .Wide("Edit")
                   .Wide("Top")
                   .Wide("app.exe")
                   .U32(0x102)
                   .U64('Q')) +
         event("20ms", main, 100, ByteWriter().Narrow("load").U32(0)) +
         event("50ms", main, 101, ByteWriter().Narrow("load").U32(0).U32(single(30))) +
         event("60ms", main, 105, ByteWriter().Narrow("sizes").U32(7).U32(9)) +
         event("70ms", main, 111,
               ByteWriter().Wide("Package").U64(std::bit_cast<uint64_t>(12.5)).U64(0)) +
         event("80ms", input, 400, ByteWriter().U32(0).U32(0).U32(640).U32(480)) +
         event("90ms", input, 404, ByteWriter().U32('Q').Narrow("Q").U32(1).U32(0)) +
         event("100ms", "2b25961d-ba6e-4d79-bec7-3605366e2e09", 200,
               ByteWriter().U32(3).U32(single(16))) +
         RawLine("500ms", "group=15 opcode=34 by=1", ByteWriter().Narrow("step two"));
}

}  // namespace tracelode::test
