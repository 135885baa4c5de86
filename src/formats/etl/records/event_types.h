#pragma once

#include <array>
#include <cstdint>

#include "formats/etl/records/guid.h"

// The identities of the events that the reader understands.
namespace tracelode::etl {

// The kernel's group in the high byte and its opcode in the low one.
enum class KernelEvent : uint16_t {
  kLogfileHeader = 0x0000,
  kDiskRead = 0x010A,
  kDiskWrite = 0x010B,
  kDiskReadStart = 0x010C,
  kDiskWriteStart = 0x010D,
  kDiskFlush = 0x010E,
  kDiskFlushStart = 0x010F,
  kFirstPageFault = 0x020A,
  kLastPageFault = 0x020F,
  kHardFault = 0x0220,
  kVirtualAllocate = 0x0262,
  kVirtualFree = 0x0263,
  kVirtualPresentAtStart = 0x0280,
  kVirtualPresentAtEnd = 0x0281,
  kVirtualReset = 0x0286,
  kProcessStart = 0x0301,
  kProcessEnd = 0x0302,
  kProcessPresentAtStart = 0x0303,
  kProcessPresentAtEnd = 0x0304,
  kImageLoadInProcessGroup = 0x030A,
  kProcessCounters = 0x0320,
  kProcessCountersAtEnd = 0x0321,
  kFileName = 0x0400,
  kFileNameMade = 0x0420,
  kFileNameDeleted = 0x0423,
  kFileNameAtEnd = 0x0424,
  kViewMap = 0x0425,
  kViewUnmap = 0x0426,
  kViewPresentAtStart = 0x0427,
  kViewPresentAtEnd = 0x0428,
  kFileCreate = 0x0440,
  kFileRead = 0x0443,
  kFileWrite = 0x0444,
  kFileOperationEnd = 0x044C,
  kLastFileOperation = 0x0451,
  kThreadStart = 0x0501,
  kThreadEnd = 0x0502,
  kThreadPresentAtStart = 0x0503,
  kThreadPresentAtEnd = 0x0504,
  kContextSwitch = 0x0524,
  kCompactSwitches = 0x0525,
  kReadyThread = 0x0532,
  kThreadName = 0x0548,
  kMachine = 0x0B0A,
  kMark = 0x0F22,
  kSample = 0x0F2E,
  kCounterSample = 0x0F2F,
  kMessageInterrupt = 0x0F32,
  kThreadedDpc = 0x0F42,
  kInterrupt = 0x0F43,
  kDpc = 0x0F44,
  kTimerDpc = 0x0F45,
  kSampleIntervalChanged = 0x0F48,
  kSamplingOn = 0x0F49,
  kSamplingOff = 0x0F4A,
  kHeapAllocate = 0x1021,
  kHeapReallocate = 0x1022,
  kHeapDestroy = 0x1023,
  kHeapFree = 0x1024,
  kImageUnload = 0x1402,
  kImagePresentAtStart = 0x1403,
  kImagePresentAtEnd = 0x1404,
  kImageLoad = 0x140A,
  kStack = 0x1820,
  kStackKeyDeleted = 0x1823,
  kStackKeyRundown = 0x1824,
  kKernelStackKey = 0x1825,
  kUserStackKey = 0x1826,
};

constexpr Guid kJScriptProvider = Guid::Parse("57277741-3638-4a4b-bdba-0ac6e45da56c");
constexpr Guid kClrProvider = Guid::Parse("e13c0d23-ccbc-4e12-931b-d9cc2eee27e4");
constexpr Guid kClrRundownProvider = Guid::Parse("a669021c-c450-4609-a035-5af59af4df18");
constexpr Guid kKernelMemoryProvider = Guid::Parse("d1d93ef7-e1f2-4f45-9943-03d245fe6c00");
constexpr Guid kFirefoxProvider = Guid::Parse("c923f508-96e4-5515-e32c-7539d1b10504");
constexpr Guid kChromeProvider = Guid::Parse("d2d578d9-2936-45b6-a09f-30e32715f42d");
constexpr uint64_t kChromeUserTiming = 0x10000;  // The keyword of that category.
constexpr Guid kTracelodeProvider = Guid::Parse("fe8bdfce-5f98-5aba-21f3-43358d448d7b");
constexpr Guid kKernelFileProvider = Guid::Parse("edd08927-9cc4-4e65-b970-c2560fb5c289");
constexpr Guid kWin32kProvider = Guid::Parse("8c416c79-d49b-4f01-a467-e56d3aa8234c");

// UIforETW's.
constexpr Guid kMultiMainProvider = Guid::Parse("231cf54b-22a0-49e4-a59a-47052a30ffed");
constexpr Guid kMultiWorkerProvider = Guid::Parse("e9c3da11-e2a5-48fd-9cd3-17e7c764d303");
constexpr Guid kMultiFrameRateProvider = Guid::Parse("2b25961d-ba6e-4d79-bec7-3605366e2e09");
constexpr Guid kMultiInputProvider = Guid::Parse("70e2503b-c6f3-4780-b323-bd8ed0c61bf8");

// Edge writes Chrome's events under a provider for each channel: Stable, Beta, Dev, Canary,
// WebView.
constexpr std::array<Guid, 5> kEdgeProviders = {
    Guid::Parse("3a5f2396-5c8f-4f1f-9b67-6cca6c990e61"),
    Guid::Parse("bd089baa-4e52-4794-a887-9e96868570d2"),
    Guid::Parse("d30b5c9f-b58f-4dc9-afaf-134405d72107"),
    Guid::Parse("c56b8664-45c5-4e65-b3c7-a8d6bd3f2e67"),
    Guid::Parse("e16ec3d2-bb0f-4e8f-bdb8-de0bea82dc3d")};

// Merging a trace adds events of these three.
constexpr Guid kImageIdentityProvider = Guid::Parse("b3e675d7-2554-4f18-830b-2762732560de");
constexpr Guid kSystemPathsProvider = Guid::Parse("9b79ee91-b5fd-41c0-a243-4248e266e9d0");
constexpr Guid kEventSchemaProvider = Guid::Parse("bbccf6c1-6cd1-48c4-80ff-839482e37671");

constexpr uint16_t kWorkingSetsId = 2;
constexpr uint16_t kFileCreateId = 12;
constexpr uint16_t kAllocationTickId = 10;
constexpr uint16_t kClrStackId = 82;
constexpr uint8_t kImageIdOpcode = 0;
constexpr uint8_t kPdbIdOpcode = 36;
constexpr uint8_t kVolumeMappingOpcode = 35;
constexpr uint8_t kEventSchemaOpcode = 32;

}  // namespace tracelode::etl
