#pragma once

#include <array>
#include <string_view>

// What the recorder puts at the start of NODE_OPTIONS: these flags, and for each script
// ' --require "FOLDER/NAME"'.
namespace tracelode::probe {

// The jitdump has times and lines, but its last names wait in a buffer that a signal loses. The
// perf map is written at once, and also where the working folder is read-only.
constexpr std::string_view kV8Flags =
    "--perf-prof --perf-basic-prof --interpreted-frames-native-stack";

constexpr std::string_view kMarksScriptName = "marks.cjs";
constexpr std::string_view kHeapScriptName = "heap.cjs";
// It lies beside the scripts, and goes as soon as the recorder does.
constexpr std::string_view kMarksFileName = "marks.txt";

// With either, Node may not read the scripts, and so would not start.
constexpr auto kPermissionFlags =
    std::to_array<std::string_view>({"--permission", "--experimental-permission"});

}  // namespace tracelode::probe
