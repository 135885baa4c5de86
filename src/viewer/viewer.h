#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "analysis/metric.h"
#include "analysis/selection.h"
#include "trace/trace.h"

namespace tracelode::viewer {

// Serves the page, and its answers about one trace, while it lives. docs/viewer.md has the routes.
class Viewer {
 public:
  // The page opens at the selection. Without a metric, it is the first that the trace has data
  // for. Port 0 is any that is free.
  Viewer(const Trace& trace, const Selection& selection, const Metric* metric, uint16_t port);
  Viewer(const Viewer&) = delete;
  Viewer& operator=(const Viewer&) = delete;
  ~Viewer();

  // Whoever has this can read the trace.
  std::string url() const;
  // It leads to url(), once. Other users can read a browser's command line, so that gets this.
  std::string url_for_one_use() const;

 private:
  class Site;
  std::unique_ptr<Site> site_;
};

}  // namespace tracelode::viewer
