#include <fmt/core.h>

#include <filesystem>

#include "support/etl/call_scenario.h"
#include "support/harness.h"
#include "support/viewed.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(ViewerServer, ListensOnLoopbackOnlyAndKeepsItsPort) {
  const Scenario trace(CallScenario());
  const Viewed viewer(trace);
  // The kernel's lists of sockets, in which 0A is listening.
  const std::string listening = TempFolder().Shell(fmt::format(
      R"(cat /proc/net/tcp* | awk '$4 == "0A" && $2 ~ /:{:04X}$/ {{ print $2 }}')", viewer.port()));
  EXPECT_EQ(listening, fmt::format("0100007F:{:04X}\n", viewer.port()));
  EXPECT_TRUE(
      IsRefused(trace.Try("view", {"--no-symbols", "--port", std::to_string(viewer.port())}), 1,
                "may be in use"));
  EXPECT_TRUE(IsRefused(trace.Try("view", {"--port", "65536"}), 2, "--port"));
}

TEST(ViewerServer, EveryRouteNeedsThisRunsToken) {
  const Scenario trace(CallScenario());
  const Viewed viewer(trace);
  const Viewed other(trace);
  const std::string& token = viewer.token();
  EXPECT_EQ(token.size(), 32U);
  for (const std::string route : {"", "main.js", "main.css", "overview", "functions"}) {
    EXPECT_EQ(viewer.Try(route).status, 200) << route;
    for (const std::string& wrong : {other.token(), token.substr(1), token + "0", std::string()}) {
      const HttpReply reply = viewer.Send(fmt::format("/{}/{}", wrong, route));
      EXPECT_EQ(reply.status, 403) << wrong << "/" << route;
      EXPECT_THAT(reply.body, Not(HasSubstr(token)));
    }
    EXPECT_EQ(viewer.Send("/" + route).status, 403) << route;
  }
  EXPECT_EQ(viewer.Send("/" + token).headers["Location"], "/" + token + "/");
  EXPECT_EQ(viewer.Send("/" + token + "/overview", {}, "DELETE").status, 405);
}

TEST(ViewerServer, AnswersOnlyToThisMachinesNames) {
  const Scenario trace(CallScenario());
  const Viewed viewer(trace);
  const std::string path = "/" + viewer.token() + "/overview";
  for (const char* host : {"localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:80"}) {
    EXPECT_EQ(viewer.Send(path, {{"Host", host}}).status, 200) << host;
  }
  for (const char* host : {"other.test", "localhost.other.test", "127.0.0.1.other.test:80",
                           "localhost:80@other.test", "127.0.0.10", ""}) {
    EXPECT_EQ(viewer.Send(path, {{"Host", host}}).status, 403) << host;
  }
  EXPECT_EQ(viewer.Send(path, {{"Host", "localhost"}, {"Host", "other.test"}}).status, 403);
}

TEST(ViewerServer, ServesNoFileByPathAndForbidsOtherSources) {
  const Scenario trace(CallScenario());
  const Viewed viewer(trace);
  for (const std::string& path :
       {trace.path(), "../../../.." + trace.path(), "%2e%2e/%2e%2e/%2e%2e" + trace.path(),
        std::string("viewer.log"), std::string("main.js/../viewer.log")}) {
    EXPECT_EQ(viewer.Try(path).status, 404) << path;
  }
  HttpReply page = viewer.Try("");
  EXPECT_THAT(page.headers["Content-Security-Policy"],
              testing::StartsWith("default-src 'none'; script-src 'self';"));
  EXPECT_EQ(page.headers["Referrer-Policy"], "no-referrer");
  EXPECT_EQ(page.headers.count("Access-Control-Allow-Origin"), 0U);
}

TEST(ViewerServer, TheBrowsersCommandLineHoldsAnAddressThatWorksOnce) {
  const Scenario trace(CallScenario());
  const TempFolder folder;
  folder.Write("browser", "#!/bin/sh\nprintf %s \"$1\" > part && mv part given\n");
  folder.Shell("chmod +x browser");
  const Variable browser("BROWSER", folder.PathOf("browser"));
  const RunningViewer viewer({TRACELODE_PROGRAM, "view", trace.path(), "--to", "5ms"},
                             folder.path());
  ASSERT_TRUE(Eventually([&] { return std::filesystem::exists(folder.PathOf("given")); }));
  const std::string given = ReadFile(folder.PathOf("given"));
  EXPECT_THAT(given, Not(HasSubstr(viewer.token())));
  const std::string path = given.substr(given.rfind('/'));
  EXPECT_EQ(viewer.Send(path).headers["Location"], "/" + viewer.token() + "/#to=5000000");
  EXPECT_EQ(viewer.Send(path).status, 403);
}

TEST(ViewerServer, AnyValueOfAnyParameterIsAnsweredOrRefused) {
  const Scenario trace(RichScenario() +
                       "46ms vm.alloc tid=1 address=0x10000 size=4096 flags=0x3000");
  const Viewed viewer(trace);
  const std::map<std::string, Words> parameters_by_route = {
      {"timeline?", {"from", "to", "buckets", "threads", "processes", "markerThreads", "curves"}},
      {"changes?", {"from", "to", "threads"}},
      {"rise?", {"curve"}},
      {"markers?", {"limit", "search", "during"}},
      {"space?", {"to", "space", "low", "high", "parts"}},
      {"tree?",
       {"metric", "allocator", "state", "frames", "focus", "path", "root", "parts", "depth"}},
      {"functions?", {"from", "to", "search", "sort", "limit"}},
      {"function?", {"function"}},
      {"history?function=1&", {"from", "to", "buckets"}},
      {"stack?", {"stack"}}};
  for (const auto& [route, parameters] : parameters_by_route) {
    for (const std::string& parameter : parameters) {
      for (const char* value : {"0", "1", "-1", "4294967295", "9223372036854775807",
                                "-2305843009213693952", "1,1,,0", "p1,p0", "%00%ff"}) {
        const std::string question = fmt::format("{}{}={}", route, parameter, value);
        const HttpReply reply = viewer.Try(question);
        EXPECT_TRUE(reply.status == 200 ? Json::accept(reply.body) : reply.status == 400)
            << question << ": " << reply.status << " " << reply.body;
      }
    }
  }
  EXPECT_EQ(viewer.Try("tree?threads=999").body, "'999' is no value for threads in this trace");
  EXPECT_EQ(viewer.Try("tree?from=2&to=1").status, 400);
  EXPECT_EQ(viewer["functions"]["total"][0], 4);
}

}  // namespace
}  // namespace tracelode::test
