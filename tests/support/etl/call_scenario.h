#pragma once

#include <string>

#include "support/harness.h"

namespace tracelode::test {

// Ten samples: main;a;leaf four times, main;b;leaf three times, main;a;a twice, and main once.
inline std::string CallScenario() {
  return WithApp(R"(
    0s interval period=1ms
    0s js.load pid=100 start=0x1000 name=main
    0s js.load pid=100 start=0x2000 name=a
    0s js.load pid=100 start=0x3000 name=b
    0s js.load pid=100 start=0x4000 name='JS:*leaf x.js:1:2'
    1ms sample tid=1 stack=0x1010,0x2010,0x4010
    2ms sample tid=1 stack=0x1010,0x2020,0x4010
    3ms sample tid=2 stack=0x1010,0x2010,0x4020
    4ms sample tid=1 stack=0x1010,0x2010,0x4010
    5ms sample tid=1 stack=0x1020,0x3010,0x4010
    6ms sample tid=1 stack=0x1020,0x3010,0x4010
    7ms sample tid=1 stack=0x1020,0x3010,0x4010
    8ms sample tid=1 stack=0x1010,0x2010,0x2030
    9ms sample tid=1 stack=0x1010,0x2010,0x2030
    10ms sample tid=1 stack=0x1030
  )");
}

}  // namespace tracelode::test
