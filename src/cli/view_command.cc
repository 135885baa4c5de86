#include <fmt/core.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "base/desktop.h"
#include "base/error.h"
#include "cli/command.h"
#include "cli/trace_arguments.h"
#include "viewer/viewer.h"

namespace tracelode::cli {
namespace {

constexpr const char* kViewExamples = R"(  tracelode view trace.tlode
  tracelode view trace.etl.zip --symbols microsoft --process firefox
  tracelode view trace.tlode --metric heap-retained --from 2s --no-open)";

volatile std::sig_atomic_t is_interrupted = 0;

// While it lives, Ctrl-C only ends Wait().
class Interruption {
 public:
  Interruption() {
    is_interrupted = 0;
    for (const int signal : {SIGINT, SIGTERM})
      std::signal(signal, [](int /*signal*/) { is_interrupted = 1; });
  }
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption() {
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
  }

  static void Wait() {
    while (is_interrupted == 0) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
};

class ViewCommand : public Command {
 public:
  CommandSyntax Syntax() override {
    std::vector<Option> options = {
        {"--port", "N", "The port on 127.0.0.1 (default: any free one)", &port_},
        {"--no-open", "", "Only print the address; start no browser", &no_open_},
    };
    arguments_.AddOptionsTo(options);
    return {"view", "Explore a trace in your browser", kViewExamples, options};
  }

  void Run(const Console& console) override {
    const auto port =
        static_cast<uint16_t>(port_ ? ParseNumberUpTo(UINT16_MAX, "--port", *port_) : 0);
    const Metric& metric = arguments_.ChosenMetric();
    const auto [trace, selection] = arguments_.Load(console, StackOwners::kWholeTrace);
    MentionProblems(trace.problems, console);

    const bool is_chosen = arguments_.names_metric() || &metric != &kCpuMetric;
    const viewer::Viewer viewer(trace, selection, is_chosen ? &metric : nullptr, port);
    const Interruption interruption;
    console.out.Write(viewer.url() + "\n");
    console.out.Flush();
    const bool has_opened = !no_open_ && OpenInBrowser(viewer.url_for_one_use());
    console.Tell(
        fmt::format("{}; Ctrl-C stops the viewer",
                    has_opened ? "opening your browser" : "open this address in a browser"));
    Interruption::Wait();
  }

 private:
  TraceArguments arguments_;
  std::optional<std::string> port_;
  bool no_open_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeViewCommand() {
  return std::make_unique<ViewCommand>();
}

}  // namespace tracelode::cli
