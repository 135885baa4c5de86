#include "record/runtimes/node/node.h"

#include "record/runtimes/node/node_etw.h"

namespace tracelode::record {
namespace {

bool PreparePrintedNode(const RecordRequest& request, const std::string& /*profile_folder*/,
                        Launch& launch) {
  PrepareNodeForEtw(request, {}, launch);
  return false;
}

}  // namespace

const Runtime kNodeRuntime = {.name = "node",
                              .joins_scripts = true,
                              .start = StartNode,
#ifndef _WIN32
                              .watch = WatchRunningNodes,
                              .diagnose = DiagnoseNode,
#endif

                              .prepare_printed = PreparePrintedNode};

}  // namespace tracelode::record
