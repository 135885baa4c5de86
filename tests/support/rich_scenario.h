#pragma once

#include <string>

#include "support/harness.h"

namespace tracelode::test {

// A scenario with a row in every table that an ETW trace can fill.
inline std::string RichScenario() {
  return WithApp(R"(
    session events_lost=2
    0s process.start pid=200 name=other.exe parent=100 command='other.exe --flag'
    0s thread.start pid=200 tid=9 name=helper
    0s image.load pid=200 base=0x500000 size=0x1000 path=C:\other.exe
    1ms js.load pid=100 start=0x1000 size=0x100 name='JS:*hot https://example.com/app.js:3:14'
    1ms js.load pid=100 start=0x2000 size=0x100 name=NeverSampled
    2ms sample tid=1 stack=0x400010,0x1010 kernel=0xfffff80000000099
    3ms sample tid=1 stack=0x400010,0x777777
    4ms sample tid=0 cpu=1 ip=0xfffff80000000010
    5ms sample tid=9 stack=0x500010
    10ms switch cpu=0 old=1 new=0
    20ms event provider=Mozilla.FirefoxTraceLogger tid=2 name=Paint StartTime:ticks=12ms EndTime:ticks=14ms Phase:u8=1
    20ms event provider=Mozilla.FirefoxTraceLogger tid=2 name=Paint StartTime:ticks=16ms EndTime:ticks=33ms Phase:u8=1
    21ms event provider=App tid=2 name=Values stack=0x400300 text:wstr=größe less:i32=-5 more:u64=18446744073709551615 real:0C=0000000000000440 truth:0D=01000000
    30ms ready cpu=1 tid=1 by=9 stack=0x500020
    35ms switch cpu=0 old=0 new=1 stack=0x400100,0x400110
    40ms switch cpu=0 old=1 new=0
    45ms sample tid=2 cpu=1 stack=0x400010,0x1020
    46ms heap.alloc tid=1 address=0x1000 size=100 stack=0x400010
    47ms heap.alloc tid=2 address=0x2000 size=200 stack=0x400020
    48ms heap.free tid=1 address=0x2000
    49ms heap.free tid=1 address=0x9000 stack=0x400030
    50ms process.end pid=200 name=other.exe
  )");
}

}  // namespace tracelode::test
