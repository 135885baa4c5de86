#pragma once

#include "trace/model/problems.h"

// What can be wrong with an ETW trace. docs/reference/problems.md lists every id.
namespace tracelode::etl {

// The files.

constexpr ProblemKind kTruncatedFile = {
    "truncated_file", "Files that are cut short",
    "Everything before the cut was read. Names that ETW logs only when it stops (the rundown) are "
    "missing. Get the whole file, or stop the recording before copying it."};

constexpr ProblemKind kDamagedBuffers = {
    "damaged_buffers", "Buffers that are damaged, or compressed in a way other than XPRESS",
    "Their intact records were read and the others are missing. Get the file again."};

constexpr ProblemKind kDamagedHeader = {
    "damaged_header", "Files whose header is destroyed or gives no usable clock",
    "Their start time or clock rate was guessed, so times may be wrong. Get the file again."};

constexpr ProblemKind kMalformedRecords = {
    "malformed_records", "Records that are too short for their type or have an impossible time",
    "They were left out, or lack some fields. The file is damaged, or its event layouts are new."};

constexpr ProblemKind kWrappedFile = {
    "wrapped_file", "Circular files that overwrote their oldest events",
    "Only the end of the recording is there, and each CPU's part starts at a different time. "
    "Record to a larger or a sequential file to keep everything."};

constexpr ProblemKind kUnrelatedFiles = {
    "unrelated_files", "Files that come from a different boot or machine than the first file",
    "They are not one recording, so their processes and addresses get mixed up. "
    "Open them one at a time."};

constexpr ProblemKind kDuplicateEvents = {
    "duplicate_events", "Events that are in more than one of the files",
    "Each was counted once. Give either a merged file or its parts."};

// The recording.

constexpr ProblemKind kLostEvents = {
    "lost_events", "Events lost while recording, because ETW's buffers were full",
    "Record with more or larger buffers (xperf -BufferSize 1024 -MaxBuffers 1024), or with fewer "
    "providers."};

constexpr ProblemKind kLostBuffers = {
    "lost_buffers", "Buffers lost while recording, or marked as following lost events",
    "Record with more or larger buffers, to a faster disk or to memory."};

constexpr ProblemKind kUnmergedTrace = {
    "unmerged_trace", "Modules without a PDB identity, because the trace is unmerged",
    "Their symbols cannot be looked up. On the machine that recorded it, run "
    "xperf -merge IN.etl OUT.etl."};

// Stacks.

constexpr ProblemKind kSamplesWithoutStack = {
    "samples_without_stack", "Samples without a stack",
    "They count only for the sampled address. If most samples are affected, record with xperf "
    "-stackwalk Profile."};

constexpr ProblemKind kKernelOnlyStacks = {
    "kernel_only_stacks", "Samples of user processes whose stack has only its kernel part",
    "They are missing from the totals of their user-mode callers. Windows logs no user part "
    "for a thread that is starting or ending, or that stays in the kernel until the trace ends."};

constexpr ProblemKind kTruncatedStacks = {
    "truncated_stacks", "Stacks cut at ETW's limit of 256 frames, or 192 in older Windows",
    "They start with [truncated], and are missing from the totals of their outer callers. "
    "report --inverted is not affected."};

constexpr ProblemKind kUndefinedStackKeys = {
    "undefined_stack_keys", "Cached stacks whose frames are not in the trace",
    "ETW logs those frames when the session stops, so the trace is cut short or has lost events. "
    "Stop the session properly, or record without stack caching."};

// Waits.

constexpr ProblemKind kUnpairedSwitches = {
    "unpaired_context_switches", "Waits that lack one of their two context switches",
    "They are left out of the wait metric. Events were lost or overwritten."};

constexpr ProblemKind kWaitsWithoutStack = {"waits_without_stack", "Waits without a stack",
                                            "They are shown as [no stack]. If most waits are "
                                            "affected, record with xperf -stackwalk CSwitch."};

constexpr ProblemKind kNoReadyEvents = {
    "no_ready_events", "Waits whose waker is unknown, because ReadyThread events were not recorded",
    "The time that they were runnable counts as blocked. Record with the kernel flag DISPATCHER "
    "and xperf -stackwalk ReadyThread."};

// Markers.

constexpr ProblemKind kUnreadMarkerFields = {
    "unread_marker_fields", "Markers with more than 4,096 values, or with fields that do not parse",
    "Only the fields before that point were read."};

// JIT code.

constexpr ProblemKind kJitRundownConflicts = {
    "jit_rundown_conflicts", "JIT functions that a rundown lists at the address of other code",
    "Code moved or its load event was lost, so earlier samples at those addresses may have the "
    "older function's name. For V8, record with --no-compact-code-space."};

}  // namespace tracelode::etl
