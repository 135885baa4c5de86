// Kernel time that has no stack, in the slices of a browser on Linux.
#include <gmock/gmock.h>

#include "analysis/stacks/stack_paths.h"
#include "labels/slice_labels.h"
#include "trace/code/jit_frames.h"

namespace tracelode::test {
namespace {

class InferredSamplesInSlices : public testing::Test {
 protected:
  void AddSlice(SliceCategory category, TimeRange time) {
    trace_.markers.rows.push_back({.time = time, .category = category, .thread = thread_});
  }
  void AddSample(TimeNs time, Frame frame, SampleFlags flags) {
    trace_.samples.Add({.time = time,
                        .thread = thread_,
                        .stack = trace_.stacks.Extend({}, trace_.frames.Intern(frame)),
                        .flags = flags});
  }
  void AddInScript(TimeNs time, std::string_view name) {
    const FrameIndex frame =
        InternJitFrame({.function = name, .kind = CodeKind::kJavaScript}, trace_);
    AddSample(time, trace_.frames[frame], {.has_stack = true});
  }
  void AddInKernel(TimeNs time) {
    const FrameIndex frame =
        InternJitFrame({.function = "[kernel]", .kind = CodeKind::kKernel}, trace_);
    AddSample(time, trace_.frames[frame], {.is_inferred = true});
  }

  // The innermost script of each sample.
  std::vector<std::string> Scripts() {
    InsertSliceLabels(trace_);
    const Functions functions(trace_);
    StackPaths paths(trace_, functions, ShownFrames::kScripts);
    std::vector<std::string> names;
    for (const StackIndex stack : trace_.samples.stack)
      names.push_back(functions.Describe(paths.Of(stack).back()).name);
    return names;
  }

 private:
  Trace trace_;
  ThreadIndex thread_ = trace_.threads.Add({.process = trace_.processes.Add({})});
};

TEST_F(InferredSamplesInSlices, CountForTheScriptThatForcedTheSameLayout) {
  AddSlice(SliceCategory::kLayout, {10, 20});
  AddSlice(SliceCategory::kLayout, {20, 30});
  AddSlice(SliceCategory::kLayout, {30, 40});
  AddInKernel(11);
  AddInScript(12, "first");
  AddInKernel(21);
  AddInScript(31, "second");
  AddInKernel(32);
  EXPECT_THAT(Scripts(), testing::ElementsAre("first", "first", "[kernel]", "second", "second"));
}

TEST_F(InferredSamplesInSlices, StayUnknownWhereSeveralScriptsCanRun) {
  AddSlice(SliceCategory::kHtmlParsing, {10, 20});
  AddInScript(11, "first");
  AddInKernel(12);
  AddSample(13, Frame::Address(0x1000), {.has_stack = true});
  EXPECT_THAT(Scripts(), testing::ElementsAre("first", "[kernel]", "[generated code]"));
}

}  // namespace
}  // namespace tracelode::test
