#include "speedometer/benchmark_server.h"

#include <fmt/format.h>

#include <map>

#include "base/error.h"
#include "base/io/byte_source.h"
#include "base/text/text.h"
#include "base/text/url.h"
#include "speedometer/cycle_json.h"

namespace tracelode::speedometer {
namespace {

constexpr std::string_view kDriverPath = "/tracelode/driver.js";
constexpr std::string_view kDriverScript =
#include "base/text/paths.h"
#include "driver.js.inc"
    ;

std::string MediaTypeOf(std::string_view path) {
  static const std::map<std::string, std::string> kTypes = {
      {"css", "text/css"},          {"gif", "image/gif"},         {"html", "text/html"},
      {"ico", "image/x-icon"},      {"jpeg", "image/jpeg"},       {"jpg", "image/jpeg"},
      {"js", "text/javascript"},    {"json", "application/json"}, {"mjs", "text/javascript"},
      {"png", "image/png"},         {"svg", "image/svg+xml"},     {"txt", "text/plain"},
      {"wasm", "application/wasm"}, {"webp", "image/webp"},       {"woff2", "font/woff2"}};
  const auto type = kTypes.find(AsciiLower(path.substr(path.rfind('.') + 1)));
  return type == kTypes.end() ? "application/octet-stream" : type->second;
}

// Neither "..", nor a hidden file such as .git/config, nor a link that leads out.
SharedSource OpenInside(const std::filesystem::path& folder, std::string_view path) {
  if (!path.starts_with('/') || path.find("/.") != std::string_view::npos ||
      path.find_first_of(std::string_view("\\:\0", 3)) != std::string_view::npos) {
    return nullptr;
  }
  std::error_code error;
  const std::filesystem::path file =
      std::filesystem::canonical(folder / AsPath(path.substr(1)), error);
  const bool is_inside =
      std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first == folder.end();
  return error || !is_inside ? nullptr : TryOpenFile(PathText(file));
}

}  // namespace

BenchmarkServer::BenchmarkServer(const RunPlan& plan, uint16_t preferred_port)
    : settling_(plan.settling) {
  std::error_code error;
  folder_ = std::filesystem::canonical(AsPath(plan.benchmark_folder), error);
  if (error || !OpenInside(folder_, "/index.html")) {
    throw Error(fmt::format(
        "{} has no index.html; --dir takes a checkout of Speedometer 3, such as the branch "
        "release/3.1 of github.com/WebKit/Speedometer",
        plan.benchmark_folder));
  }
  const auto reply = [this](const WebRequest& request) { return Reply(request); };
  try {
    server_.emplace(preferred_port, reply);
  } catch (const Error&) {
    server_.emplace(0, reply);
  }
}

std::string BenchmarkServer::BeginCycle(const Settings& settings) {
  const std::lock_guard lock(mutex_);
  cycle_secret_ = MakeSecret();
  state_ = {std::chrono::steady_clock::now()};
  std::string url =
      fmt::format("{}/index.html?iterationCount={}", server_->origin(), settings.iterations);
  if (settings.suites.empty()) return url;
  return url + "&suites=" + PercentEncode(fmt::format("{}", fmt::join(settings.suites, ",")));
}

PageState BenchmarkServer::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

std::pair<CycleResult, std::vector<PageMeasure>> BenchmarkServer::TakeResults() {
  const std::lock_guard lock(mutex_);
  return {std::exchange(result_, {}), std::exchange(measures_, {})};
}

WebReply BenchmarkServer::Reply(const WebRequest& request) {
  WebReply reply = request.method == "POST" ? Hear(request) : ServeFile(request.path);
  // Only an isolated page gets fine timers.
  reply.headers = {{"Cross-Origin-Opener-Policy", "same-origin"},
                   {"Cross-Origin-Embedder-Policy", "require-corp"},
                   {"Cache-Control", request.path == "/index.html" ? "no-store" : "max-age=86400"}};
  return reply;
}

WebReply BenchmarkServer::ServeFile(std::string_view path) const {
  if (path == kDriverPath) return {.type = MediaTypeOf(path), .body = std::string(kDriverScript)};
  const std::string name = std::string(path) + (path.ends_with('/') ? "index.html" : "");
  const SharedSource file = OpenInside(folder_, name);
  if (!file) return {.status = 404};
  WebReply reply = {.type = MediaTypeOf(name)};
  reply.body = AsText(file->Read(0, file->size()));
  if (path == "/index.html") {
    const std::lock_guard lock(mutex_);
    reply.body += fmt::format(R"(<meta name="tracelode" data-cycle="{}" data-settling="{}">)"
                              R"(<script type="module" src="{}"></script>)",
                              cycle_secret_, settling_ / 1'000'000, kDriverPath);
  }
  return reply;
}

WebReply BenchmarkServer::Hear(const WebRequest& request) {
  const std::lock_guard lock(mutex_);
  if (request.path != "/tracelode/" + cycle_secret_) return {.status = 403};
  if (state_.has_results || !state_.failure.empty()) return {.status = 204};

  using json::Member;
  const json::Value message = json::Parse(request.body);
  const std::string_view kind = json::TextOf(Member(message, "kind"));
  const std::string_view reason = json::TextOf(Member(message, "reason"));
  state_.last_heard = std::chrono::steady_clock::now();
  if (kind == "loaded") {
    // A browser may reload a page that has crashed, and the trace would then hold both tries.
    if (std::exchange(state_.is_loaded, true)) state_.failure = "the page was loaded a second time";
  } else if (kind == "iteration") {
    ++state_.iterations;
  } else if (kind == "results") {
    constexpr double kNanosecondsEach = 1e6;
    result_ = ReadCycleResult(message);
    for (const json::Value& measure : json::Elements(Member(message, "measures"))) {
      measures_.push_back({std::string(json::TextOf(json::Element(measure, 0))),
                           {json::ScaledNumberOf(json::Element(measure, 1), kNanosecondsEach),
                            json::ScaledNumberOf(json::Element(measure, 2), kNanosecondsEach)}});
    }
    state_.has_results = result_.Find(kScoreMetric) != nullptr;
    if (!state_.has_results) state_.failure = "the benchmark gave no score";
  } else {
    state_.is_refused = kind == "refusal";
    state_.failure = state_.is_refused ? reason : fmt::format("the benchmark threw {}", reason);
  }
  return {.status = 204};
}

}  // namespace tracelode::speedometer
