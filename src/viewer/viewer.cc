#include "viewer/viewer.h"

#include <fmt/core.h>

#include <atomic>
#include <map>
#include <mutex>

#include "base/error.h"
#include "base/text.h"
#include "serve/loopback_server.h"
#include "viewer/activity_tracks.h"
#include "viewer/overview.h"
#include "viewer/page_files.h"
#include "viewer/space_answers.h"
#include "viewer/stack_answers.h"

namespace tracelode::viewer {
namespace {

// It takes as long whichever character differs.
bool IsSecret(std::string_view given, std::string_view secret) {
  if (given.size() != secret.size()) return false;
  int difference = 0;
  for (size_t i = 0; i < secret.size(); ++i) difference |= given[i] ^ secret[i];
  return difference == 0;
}

WebReply Refusal(int status, std::string_view sentence) {
  return {.status = status, .body = std::string(sentence)};
}

std::string FirstState(const Trace& trace, const Selection& selection, const Metric* metric) {
  for (const Metric* other : AllMetrics()) {
    if (metric == nullptr && other->is_recorded(trace)) metric = other;
  }
  std::string state = ParametersOf(trace, selection);
  if (metric != nullptr && metric != &kCpuMetric) {
    state += fmt::format("{}metric={}", state.empty() ? "" : "&", metric->name);
  }
  return state.empty() ? "" : "#" + state;
}

}  // namespace

class Viewer::Site {
 public:
  Site(const Trace& trace, std::string first_state, uint16_t port)
      : trace_(trace),
        first_state_(std::move(first_state)),
        activity_(trace),
        markers_(trace),
        memory_(trace),
        spaces_(trace),
        stacks_(trace),
        server_(port, [this](const WebRequest& request) { return Reply(request); }) {}

  std::string url() const { return server_.origin() + PagePath(); }
  std::string url_for_one_use() const { return fmt::format("{}/{}", server_.origin(), ticket_); }

 private:
  std::string PagePath() const { return fmt::format("/{}/{}", token_, first_state_); }

  WebReply Reply(const WebRequest& request) {
    WebReply reply = Route(request);
    reply.headers.insert(reply.headers.end(),
                         {{"Content-Security-Policy",
                           "default-src 'none'; script-src 'self'; style-src 'self'; connect-src "
                           "'self'; img-src data:; "
                           "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
                          {"X-Content-Type-Options", "nosniff"},
                          {"Referrer-Policy", "no-referrer"},
                          {"Cache-Control", "no-store"}});
    return reply;
  }

  WebReply Route(const WebRequest& request) {
    std::string_view rest = request.path;
    const std::string_view secret = TakePrefix(rest, "/") ? TakeUntil(rest, '/') : "";
    const bool is_ticket = IsSecret(secret, ticket_) && !is_ticket_used_.exchange(true);
    if (!is_ticket && !IsSecret(secret, token_)) {
      return Refusal(403, "Open the address that 'tracelode view' printed; each run has its own.");
    }
    if (request.method != "GET" && request.method != "HEAD")
      return Refusal(405, "Only GET works here.");
    if (is_ticket || request.path.size() == secret.size() + 1) {
      return {.status = 302, .headers = {{"Location", PagePath()}}};
    }
    if (const PageFile* file = FindPageFile(rest)) {
      return {.type = std::string(file->type), .body = std::string(file->content)};
    }

    try {
      StringOutput out;
      JsonWriter json(out);
      json.BeginObject();
      if (!Answer(rest, Query(request.parameters), json))
        return Refusal(404, "There is no such page.");
      json.EndObject();
      json.Finish();
      return {.type = "application/json", .body = out.Take()};
    } catch (const Error& error) {
      return Refusal(400, error.what());
    } catch (const std::bad_alloc&) {
      return Refusal(500, "out of memory; select less");
    }
  }

  // Returns whether there is such a question.
  bool Answer(std::string_view question, const Query& query, JsonWriter& json) {
    if (question == "overview") {
      WriteOverview(trace_, markers_, memory_, json);
    } else if (question == "timeline") {
      const Buckets buckets(query, trace_);
      buckets.WriteTime(json);
      activity_.Write(query, buckets, json);
      markers_.WriteTracks(query, buckets, json);
      memory_.WriteTracks(query, buckets, json);
    } else if (question == "changes") {
      memory_.WriteChanges(query, json);
    } else if (question == "rise") {
      memory_.WriteSteepestRise(query, json);
    } else if (question == "markers") {
      markers_.WriteList(query, json);
    } else if (question == "space") {
      const std::lock_guard lock(spaces_mutex_);
      spaces_.Write(query, json);
    } else {
      return AnswerAboutStacks(question, query, json);
    }
    return true;
  }

  bool AnswerAboutStacks(std::string_view question, const Query& query, JsonWriter& json) {
    static const std::map<std::string_view, void (StackAnswers::*)(const Query&, JsonWriter&)>
        kAnswers = {{"tree", &StackAnswers::WriteTree},
                    {"functions", &StackAnswers::WriteFunctionList},
                    {"scripts", &StackAnswers::WriteScripts},
                    {"function", &StackAnswers::WriteFunction},
                    {"history", &StackAnswers::WriteFunctionHistory},
                    {"stack", &StackAnswers::WriteStack}};
    const auto answer = kAnswers.find(question);
    if (answer == kAnswers.end()) return false;
    const std::lock_guard lock(stacks_mutex_);
    (stacks_.*answer->second)(query, json);
    return true;
  }

  const Trace& trace_;
  const std::string first_state_;
  const std::string token_ = MakeSecret();
  const std::string ticket_ = MakeSecret();
  std::atomic<bool> is_ticket_used_ = false;

  const ActivityTracks activity_;
  const MarkerAnswers markers_;
  const MemoryAnswers memory_;
  std::mutex spaces_mutex_;
  SpaceAnswers spaces_;
  std::mutex stacks_mutex_;
  StackAnswers stacks_;
  LoopbackServer server_;  // Last, so that it stops first.
};

Viewer::Viewer(const Trace& trace, const Selection& selection, const Metric* metric, uint16_t port)
    : site_(std::make_unique<Site>(trace, FirstState(trace, selection, metric), port)) {}

Viewer::~Viewer() = default;

std::string Viewer::url() const {
  return site_->url();
}

std::string Viewer::url_for_one_use() const {
  return site_->url_for_one_use();
}

}  // namespace tracelode::viewer
