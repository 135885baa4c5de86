#include "support/record/browsers.h"

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

namespace tracelode::test {
namespace {

CannedReply FileReply(const std::filesystem::path& path) {
  const std::map<std::string, std::string> types = {
      {".html", "text/html"}, {".js", "text/javascript"},    {".mjs", "text/javascript"},
      {".css", "text/css"},   {".json", "application/json"}, {".svg", "image/svg+xml"}};
  if (!std::filesystem::is_regular_file(path)) return {.status = 404};
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  CannedReply reply = {.body = content.str()};
  if (types.contains(path.extension())) reply.type = types.at(path.extension());
  return reply;
}

}  // namespace

PageServer::PageServer(const std::string& folder, const std::string& script)
    : server_([this, folder, script](const std::string& request) {
        std::string path = request.substr(0, request.find('?'));
        if (path == "/done") is_done_ = true;
        if (path.find("..") != std::string::npos) return CannedReply{.status = 404};
        if (path.ends_with('/')) path += "index.html";
        CannedReply reply = FileReply(folder + path);
        if (path == "/index.html") reply.body += "<script>" + script + "</script>";
        return reply;
      }) {}

std::vector<std::string> ChromiumCommand(const std::string& url) {
  return {"chromium",
          "--headless",
          "--disable-gpu",
          "--disable-quic",
          "--disable-sync",
          "--disable-background-networking",
          "--disable-component-update",
          "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
          url};
}

std::vector<std::string> FirefoxCommand(const std::string& url, const std::string& profile) {
  std::filesystem::create_directories(profile);
  std::filesystem::permissions(profile, std::filesystem::perms::all);
  std::ofstream(profile + "/user.js") << R"(user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("browser.aboutwelcome.enabled", false);
user_pref("browser.newtab.preload", false);
user_pref("browser.newtabpage.enabled", false);
user_pref("browser.preonboarding.enabled", false);
user_pref("browser.shell.checkDefaultBrowser", false);
user_pref("browser.startup.homepage_override.mstone", "ignore");
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("dom.max_script_run_time", 0);
user_pref("termsofuse.bypassNotification", true);
)";
  return {"firefox-esr", "--headless", "--no-remote", "--profile", profile, url};
}

}  // namespace tracelode::test
