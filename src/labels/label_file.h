#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "labels/label_rules.h"

namespace tracelode {

// It stands for the built-in rules where a file's path is expected.
constexpr std::string_view kDefaultLabels = "default";

// The rules of TOML files in profiler-edit's form, the first file's first. Throws an Error that
// names the file and line of a mistake.
LabelRules ReadLabelFiles(const std::vector<std::string>& paths);

const LabelRules& DefaultLabelRules();

}  // namespace tracelode
