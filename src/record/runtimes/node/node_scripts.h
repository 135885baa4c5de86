#pragma once

#include "record/runtimes/launch.h"

// What both systems know of the scripts that Node preloads.
namespace tracelode::record {

constexpr ProblemKind kNodeWithoutScripts = {
    "node_scripts_missing", "Node processes that could not load the recorder's scripts",
    "Their marks and their js heap are missing. They ran with --permission, as another user or "
    "with another /tmp, or on Windows the folder lib is not beside bin."};

// Under --permission, Node refuses our --require and exits.
inline bool MayReadOurScripts(const Launch& launch) {
  const auto options = launch.environment.find("NODE_OPTIONS");
  const auto has = [&](std::string_view flag) {
    return launch.HasFlag(flag) ||
           (options != launch.environment.end() && options->second.find(flag) != std::string::npos);
  };
  return !has("--permission") && !has("--experimental-permission");
}

}  // namespace tracelode::record
