#include "record/runtimes/node/node.h"

#include <algorithm>

#include "base/os/win32_windows.h"
#include "record/runtimes/node/node_etw.h"
#include "record/runtimes/node/node_heaps.h"
#include "record/runtimes/node/node_scripts.h"
#include "record/windows/runtime_run_windows.h"
#include "record/windows/win32/machine_windows.h"

namespace tracelode::record {
namespace {

bool IsProcessRunning(OsId pid) {
  const OwnedHandle process(OpenProcess(SYNCHRONIZE, FALSE, static_cast<DWORD>(pid)));
  return process.valid() && WaitForSingleObject(process.get(), 0) == WAIT_TIMEOUT;
}

class NodeRun : public RuntimeRun {
 public:
  explicit NodeRun(const RuntimeSetup& setup) : setup_(setup) {}

  void ReadAtEnd(bool /*is_command_running*/) override {
    if (!setup_.request.heap_interval) return;
    AskNodeForLastReadings(setup_.launch.folder);
    Await(std::chrono::seconds(5), [&] {
      const std::vector<OsId> pids = setup_.files.NodesOwingReadings();
      return std::none_of(pids.begin(), pids.end(), IsProcessRunning);
    });
  }

  void ReportProblems(ProblemList& problems) const override {
    if (IsNodeProgram(setup_.launch.program) && !HasNodeScripts(setup_.launch))
      problems.Add(kNodeWithoutScripts, 1, setup_.launch.words.front());
  }

 private:
  RuntimeSetup setup_;
};

}  // namespace

std::unique_ptr<RuntimeRun> StartNode(const RuntimeSetup& setup) {
  PrepareNodeForEtw(setup.request, FindNodeSupport(setup.launch), setup.launch);
  return std::make_unique<NodeRun>(setup);
}

}  // namespace tracelode::record
