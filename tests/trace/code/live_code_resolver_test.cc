#include "support/harness.h"
#include "trace/code/live_code_resolver.h"

namespace tracelode::test {
namespace {

TEST(LiveCodeResolver, NamesAnAddressOfUnknownTimeOnlyIfOneFunctionWasThere) {
  Trace trace;
  LiveCodeResolver resolver;
  const auto add = [&](TimeNs time, AddressRange addresses, const char* name) {
    resolver.Add({.addresses = addresses, .earliest = time, .latest = time, .name = {name}});
  };
  const auto name_during = [&](TimeRange time) -> std::string_view {
    const FrameIndex frame = resolver.NameDuring(0x1080, time, trace);
    if (!frame.valid()) return "";
    return trace.strings[trace.jit_functions[trace.frames[frame].jit_function()].name];
  };
  add(10, {0x1000, 0x1100}, "collected");
  add(20, {0x1000, 0x1040}, "beside");
  add(30, {0x1040, 0x1100}, "between");
  add(40, {0x1040, 0x1100}, "collected");
  EXPECT_EQ(name_during({0, 25}), "collected");
  EXPECT_EQ(name_during({15, 45}), "");
  EXPECT_EQ(name_during({42, 45}), "collected");
}

}  // namespace
}  // namespace tracelode::test
