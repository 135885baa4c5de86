#include "record/runtimes/firefox/firefox.h"

#include "record/windows/runtime_run_windows.h"

namespace tracelode::record {

std::unique_ptr<RuntimeRun> StartFirefox(const RuntimeSetup& setup) {
  PrepareFirefoxForEtw(setup.request, setup.launch);
  return nullptr;
}

}  // namespace tracelode::record
