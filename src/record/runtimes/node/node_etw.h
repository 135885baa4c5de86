#pragma once

#include <string>
#include <string_view>

#include "record/runtimes/launch.h"

namespace tracelode::record {

// Node 18 does not start with it.
constexpr std::string_view kNodeEtwFlag = "--enable-etw-stack-walking";

// What the machine has for a Node that the command is or starts.
struct NodeSupport {
  bool command_takes_etw_flag = true;
  bool node_on_path_takes_etw_flag = true;
  std::string scripts_folder;  // Empty if the scripts are not installed.
};

bool IsNodeProgram(std::string_view path);
bool IsBatchFile(std::string_view path);

// Throws a UsageError for what Node cannot do.
void PrepareNodeForEtw(const RecordRequest& request, const NodeSupport& support, Launch& launch);

// Whether it has been prepared to report its marks, and with --heap its heap.
bool HasNodeScripts(const Launch& launch);

}  // namespace tracelode::record
