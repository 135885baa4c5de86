#include "viewer/page_server.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text/text.h"
#include "viewer/page_files.h"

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

}  // namespace

PageServer::PageServer(std::string landing, Answerer answer, uint16_t port)
    : landing_(std::move(landing)),
      answer_(std::move(answer)),
      server_(port, [this](const WebRequest& request) { return Reply(request); }) {}

std::string PageServer::url() const {
  return server_.origin() + PagePath();
}

std::string PageServer::url_for_one_use() const {
  return fmt::format("{}/{}", server_.origin(), ticket_);
}

std::string PageServer::PagePath() const {
  return fmt::format("/{}/{}", token_, landing_);
}

WebReply PageServer::Reply(const WebRequest& request) {
  WebReply reply = Route(request);
  reply.headers.insert(
      reply.headers.end(),
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src "
        "'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Referrer-Policy", "no-referrer"},
       {"Cache-Control", "no-store"}});
  return reply;
}

WebReply PageServer::Route(const WebRequest& request) {
  std::string_view rest = request.path;
  const std::string_view secret = TakePrefix(rest, "/") ? TakeUntil(rest, '/') : "";
  const bool is_ticket = IsSecret(secret, ticket_) && !is_ticket_used_.exchange(true);
  if (!is_ticket && !IsSecret(secret, token_)) {
    return Refusal(403, "Open the address that Tracelode printed; each run has its own.");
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
    if (!answer_(rest, Query(request.parameters), json))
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

}  // namespace tracelode::viewer
