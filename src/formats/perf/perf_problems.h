#pragma once

#include "trace/model/problems.h"

// Where ETW traces have the same fault, the id is the same and the remedy is Linux's.
namespace tracelode::perf {

inline constexpr ProblemKind kLostSampleRecords = {
    "lost_samples", "Samples that the kernel dropped, because its buffer was full",
    "Their time counts as [not sampled]. Record with a lower --rate, or with more locked memory; "
    "'tracelode doctor' says how."};

inline constexpr ProblemKind kUnsampledCpuTime = {
    "unsampled_cpu_time", "Sampling periods of CPU time in which no stack was taken",
    "That time shows in its threads as [not sampled] or [kernel]. Threads that run for less than a "
    "period have stacks only with a higher --rate, or in a recording as root."};

inline constexpr ProblemKind kOutsideContainer = {
    "outside_container", "Samples of processes outside the recorder's PID namespace",
    "They have no names or stacks, and are shown as one process. Record on the host, or start the "
    "container with --pid=host."};

inline constexpr ProblemKind kLostOtherRecords = {
    "lost_events", "Events other than samples that the kernel dropped, because its buffer was full",
    "Threads, modules and waits may be missing. Record with more locked memory; "
    "'tracelode doctor' says how."};

inline constexpr ProblemKind kLostFaults = {
    "lost_faults", "Page faults that the kernel dropped, because the recorder fell behind",
    "They count as [not sampled], in 'any process'. Record on a less busy machine, or as root."};

constexpr ProblemKind kLostVmCalls = {
    "lost_vm_calls",
    "Entry and exit events of virtual-memory calls that were dropped, or are unpaired",
    "The regions of those calls are wrong; a recording corrects them at its next check of "
    "/proc/PID/maps. For perf.data, record both the sys_enter and the sys_exit event of each "
    "call."};

inline constexpr ProblemKind kThrottledSampling = {
    "throttled_sampling", "Times that the kernel paused sampling, because sampling took too long",
    "Samples are missing there. Record with a lower rate."};

inline constexpr ProblemKind kMalformedPerfRecords = {
    "malformed_records", "Records that are too short for their type, or invalid",
    "They were skipped."};

inline constexpr ProblemKind kCutStacks = {
    "truncated_stacks", "Samples whose stack does not reach its thread's entry",
    "They start with [truncated], and are missing from the totals of their outer callers. Either "
    "the stack is deeper than the part that was copied, or some code has neither unwind tables nor "
    "frame pointers; -fno-omit-frame-pointer helps with both, or for Java "
    "-XX:+PreserveFramePointer."};

inline constexpr ProblemKind kStacklessSamples = {
    "samples_without_stack", "Samples that have only their address",
    "Record with 'perf record -g', or with 'tracelode record'."};

inline constexpr ProblemKind kMissingBinaries = {
    "missing_binaries", "Programs and libraries for which the build that ran could not be read",
    "Their frames show as offsets in the file, and copied stacks cannot be unwound past them. For "
    "a perf.data file, name a folder that has them with --symbols."};

inline constexpr ProblemKind kMissingSideFiles = {
    "missing_runtime_files",
    "Jitdumps and marker files that a program announced, and that are gone",
    "For a perf.data file, put them beside it, or name them on the command line."};

inline constexpr ProblemKind kCutJitdump = {
    "truncated_jitdump", "Jitdumps that end inside a record, because their program was cut short",
    "The last code that the program generated may be unnamed."};

inline constexpr ProblemKind kStacklessWaits = {"waits_without_stack",
                                                "Waits whose stack was lost, or was not recorded",
                                                "They show as [no stack]. For perf.data, also "
                                                "record the event context-switches, with -c 1 -g."};

inline constexpr ProblemKind kFirefoxCodeUnnamed = {
    "firefox_jit_unnamed",
    "Samples with unnamed JavaScript or Wasm frames, because Firefox wrote no jitdump",
    "Release and ESR builds cannot write one; 'tracelode record --gecko' gets those stacks from "
    "Firefox's own profiler. Nightly can, with MOZ_DISABLE_CONTENT_SANDBOX=1."};

inline constexpr ProblemKind kV8CodeUnnamed = {
    "v8_flag_missing", "Samples with unnamed frames, because V8 did not report its code",
    "Let 'tracelode record' start the program, or start Node with --perf-prof "
    "--interpreted-frames-native-stack. The manual's page on runtimes has Chromium's flags."};

inline constexpr ProblemKind kAmbiguousCode = {
    "ambiguous_jit_names",
    "Samples with a frame left unnamed, because several functions used its address and no "
    "timestamps tell them apart",
    "A perf map has no times, and a jitdump's times need 'perf record -k mono'."};

inline constexpr ProblemKind kCodeUnnamed = {
    "unnamed_frames", "Samples with a frame in no known module or JIT function",
    "Runtimes do not report some stubs. If none of a runtime's code has names, make it write a "
    "jitdump or a perf map."};

inline constexpr ProblemKind kKernelCodeUnnamed = {
    "unnamed_kernel_frames", "Samples with a kernel frame in no known module",
    "A few come from code that the kernel generates. If all kernel frames are unnamed, the kernel "
    "hid its addresses: record as root."};

}  // namespace tracelode::perf
