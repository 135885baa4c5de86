#include <fmt/core.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "base/io/progress.h"
#include "support/programs/http_server.h"
#include "support/record/wine.h"
#include "support/symbols/sample_library.h"
#include "symbols/search/downloader.h"

namespace tracelode::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::Not;

class SymbolServer : public testing::Test {
 protected:
  static Words From(const HttpServer& server) { return {"--symbols", server.url()}; }
  std::string Pdb() const { return ReadFile(library_.PathOf("paint.pdb")); }
  HttpServer::Handler ServePdb(const CannedReply& reply) const {
    return ServeOnly(library_.PdbStorePath(), reply);
  }
  int64_t PdbRequests(const HttpServer& server) const {
    const Words requests = server.requests();
    return std::count(requests.begin(), requests.end(), "/" + library_.PdbStorePath());
  }
  // All files under the user's caches, but the notes of misses.
  std::string CachedFiles() const {
    return home_.Shell("find . -type f -not -path '*/misses/*' | sort");
  }

  // `count` further modules, each sampled once, with the PDB names that `name_of` gives.
  static std::string ManyModules(size_t count, const std::function<std::string(size_t)>& name_of) {
    std::string text;
    for (size_t i = 0; i < count; ++i) {
      text += fmt::format(
          "0s image.load pid=100 base={0} path=m{1}.dll pdb='{2}'\n1ms sample tid=1 cpu=0 "
          "stack={0}\n",
          0x1000000 + i * 0x10000, i, name_of(i));
    }
    return WithApp(text);
  }

  TempFolder home_;
  Variable caches_{"XDG_CACHE_HOME", home_.PathOf("caches")};
  Variable chosen_cache_{"TRACELODE_SYMBOL_CACHE", ""};
  WindowsLibrary library_;
  Scenario trace_{library_.SampledInPaint()};
};

TEST_F(SymbolServer, DownloadsOnceAndOnlyForModulesInStacks) {
  const HttpServer server(ServePdb({.body = Pdb()}));
  EXPECT_EQ(trace_.Folded(From(server)), PaintIsNamed());
  EXPECT_EQ(trace_.Folded(From(server)), PaintIsNamed());
  EXPECT_THAT(server.requests(), ElementsAre("/" + library_.PdbStorePath()));
  EXPECT_EQ(CachedFiles(), "./caches/tracelode/symbols/" + library_.PdbStorePath() + "\n");
}

TEST_F(SymbolServer, FetchesNothingOutsideTheSelectionOrAtHand) {
  const HttpServer server(ServePdb({.body = Pdb()}));
  trace_.Folded({"--symbols", server.url(), "--from", "1s"});
  EXPECT_EQ(trace_.Folded({"--symbols", server.url(), "--symbols", library_.path()}),
            PaintIsNamed());
  EXPECT_THAT(server.requests(), IsEmpty());
}

TEST_F(SymbolServer, FollowsRedirectsButOnlyToHttp) {
  const HttpServer storage(ServeOnly("blob?key=1", {.body = Pdb()}));
  const HttpServer to_file(
      ServePdb({.status = 302, .location = "file://" + library_.PathOf("paint.pdb")}));
  const HttpServer in_circles(ServePdb({.status = 302, .location = "/" + library_.PdbStorePath()}));
  const HttpServer to_storage(ServePdb({.status = 302, .location = storage.url() + "/blob?key=1"}));
  EXPECT_EQ(trace_.Problems(From(to_file))["symbol_download_failed"], 1);
  EXPECT_EQ(trace_.Problems(From(in_circles))["symbol_download_failed"], 1);
  EXPECT_EQ(trace_.Folded(From(to_storage)), PaintIsNamed());
}

TEST_F(SymbolServer, CompressedFormsAreCachedExpanded) {
  std::string cabinet_path = library_.PdbStorePath();
  cabinet_path.back() = '_';
  const HttpServer with_cabinet(
      ServeOnly(cabinet_path, {.body = library_.Shell("gcab -c -z c paint.pdb && cat c")}));
  const HttpServer with_gzip(
      ServePdb({.body = library_.Shell("gzip -c paint.pdb"), .is_gzip = true}));
  for (const HttpServer* server : {&with_cabinet, &with_gzip}) {
    home_.Shell("rm -rf caches");
    EXPECT_EQ(trace_.Folded(From(*server)), PaintIsNamed());
    EXPECT_TRUE(ReadFile(home_.PathOf("caches/tracelode/symbols/" + library_.PdbStorePath())) ==
                Pdb());
  }
}

TEST_F(SymbolServer, LibraryItselfGivesExportsWhereThereIsNoPdb) {
  const HttpServer server(
      ServeOnly(library_.DllStorePath(), {.body = ReadFile(library_.PathOf("paint.dll"))}));
  EXPECT_EQ(Scenario(library_.Sampled({{library_.OffsetOf("^Draw") + 1}})).Folded(From(server)),
            (Counts{{"app.exe (100);paint.dll!Draw", 1}}));
}

TEST_F(SymbolServer, MissesAreRememberedForAWhile) {
  const HttpServer server([](const std::string&) { return CannedReply{404}; });
  EXPECT_EQ(trace_.Problems(From(server)), (Counts{{"missing_symbols", 1}}));
  const size_t first_run = server.requests().size();
  trace_.Problems(From(server));
  EXPECT_EQ(server.requests().size(), first_run);
  EXPECT_EQ(PdbRequests(server), 1);

  home_.Shell("touch -d yesterday caches/tracelode/symbols/misses/*");
  trace_.Problems(From(server));
  EXPECT_EQ(PdbRequests(server), 2);
  // One server's miss says nothing about another.
  EXPECT_EQ(trace_.Folded(From(HttpServer(ServePdb({.body = Pdb()})))), PaintIsNamed());
}

TEST_F(SymbolServer, ErrorsAreRetriedAFewTimesAndNotRemembered) {
  std::atomic<int> failures_left = 5;
  const HttpServer server([&, serve = ServePdb({.body = Pdb()})](const std::string& path) {
    return path.ends_with(".pdb") && failures_left-- > 0 ? CannedReply{500} : serve(path);
  });
  EXPECT_THAT(ProblemMessage(trace_.Info(From(server)), "symbol_download_failed"),
              HasSubstr("HTTP status 500"));
  EXPECT_EQ(PdbRequests(server), 3);
  EXPECT_EQ(trace_.Folded(From(server)), PaintIsNamed());
  EXPECT_EQ(PdbRequests(server), 6);
}

TEST_F(SymbolServer, BrokenServerIsGivenUp) {
  const HttpServer server([](const std::string&) { return CannedReply{503}; });
  const Scenario trace(ManyModules(200, [](size_t i) { return fmt::format("m{}.pdb", i); }));
  EXPECT_THAT(trace.Problems(From(server)), Contains(Key("symbol_download_failed")));
  EXPECT_LT(server.requests().size(), 50U);
}

TEST_F(SymbolServer, CutOffRepliesDoNotReachTheCache) {
  for (const bool has_length : {true, false}) {
    const HttpServer server(ServePdb({.body = Pdb(), .hangs_up = true, .has_length = has_length}));
    EXPECT_THAT(trace_.Problems(From(server)),
                Contains(Key(has_length ? "symbol_download_failed" : "unreadable_symbols")));
    EXPECT_EQ(CachedFiles(), "");
  }
  EXPECT_EQ(trace_.Folded(From(HttpServer(ServePdb({.body = Pdb()})))), PaintIsNamed());
}

TEST_F(SymbolServer, BreakpadFileOfUnknownLengthIsNotKept) {
  // The server sends half: up to the middle of a name, or to a line's end.
  const std::string start =
      "MODULE windows x86_64 " + library_.debug_id() + " paint.pdb\nFUNC 1000 1000 0 Long";
  for (const std::string& half : {start, start + "Name\n"}) {
    const HttpServer server(
        ServeOnly("paint.pdb/" + library_.debug_id() + "/paint.sym",
                  {.body = half + half, .hangs_up = true, .has_length = false}));
    EXPECT_THAT(trace_.Folded(From(server)).begin()->first,
                HasSubstr(half == start ? "!0x" : "!LongName"));
    EXPECT_EQ(CachedFiles(), "");
  }
}

TEST_F(SymbolServer, RefusalsAndUnusableFilesAreRememberedWithTheirCause) {
  const HttpServer forbidding([](const std::string&) { return CannedReply{403}; });
  const HttpServer portable(ServePdb({.body = "BSJB...."}));
  for (int run = 0; run < 2; ++run) {
    EXPECT_THAT(ProblemMessage(trace_.Info(From(forbidding)), "symbol_download_failed"),
                HasSubstr("HTTP status 403"));
    EXPECT_THAT(ProblemMessage(trace_.Info(From(portable)), "unreadable_symbols"),
                HasSubstr("is a portable PDB"));
  }
  EXPECT_EQ(PdbRequests(forbidding) + PdbRequests(portable), 2);
}

TEST_F(SymbolServer, NothingIsDeletedFromTheUsersStore) {
  const std::string entry =
      home_.Write("store/" + library_.PdbStorePath(), "Microsoft MSFZ Container");
  const HttpServer server([](const std::string&) { return CannedReply{404}; });
  EXPECT_EQ(trace_.Problems({"--symbols", "srv*" + home_.PathOf("store") + "*" +
                                              server.url()})["unreadable_symbols"],
            1);
  EXPECT_EQ(ReadFile(entry), "Microsoft MSFZ Container");
}

TEST_F(SymbolServer, StalledReplyTimesOut) {
  const HttpServer server(ServePdb({.body = Pdb().substr(0, 100), .stalls = true}));
  EXPECT_THAT(ProblemMessage(trace_.Info({"--symbols", server.url(), "--symbol-timeout", "1s"}),
                             "symbol_download_failed"),
              HasSubstr("Timeout"));
  EXPECT_EQ(CachedFiles(), "");
}

TEST_F(SymbolServer, KilledDownloadLeavesNothingBehind) {
  const HttpServer server(
      [&, serve = ServePdb({.body = Pdb(), .stalls = true})](const std::string& path) {
        library_.Write("asked", "");
        return serve(path);
      });
  library_.Shell(
      fmt::format("'{}' report '{}' --symbols {} & until [ -e asked ]; do sleep 0.02; done; "
                  "sleep 0.2; kill -9 $!; wait $! 2>/dev/null; [ $? = 137 ]",
                  TRACELODE_PROGRAM, trace_.path(), server.url()));
  EXPECT_EQ(CachedFiles(), "");
}

TEST_F(SymbolServer, WrongFileOrWebPageIsNeitherUsedNorKept) {
  const HttpServer wrong(ServePdb({.body = ReadFile(WindowsLibrary().PathOf("paint.pdb"))}));
  for (int run = 0; run < 2; ++run) EXPECT_EQ(trace_.Problems(From(wrong))["symbol_mismatch"], 1);
  EXPECT_EQ(PdbRequests(wrong), 1);
  const HttpServer portal(ServePdb({.body = "<html>Sign in"}));
  EXPECT_THAT(ProblemMessage(trace_.Info(From(portal)), "unreadable_symbols"),
              HasSubstr("is a web page"));
  EXPECT_EQ(CachedFiles(), "");
}

TEST_F(SymbolServer, SpoiledCacheEntryIsReplaced) {
  const std::string entry =
      home_.Write("caches/tracelode/symbols/" + library_.PdbStorePath(), Pdb().substr(0, 9000));
  const HttpServer server(ServePdb({.body = Pdb()}));
  EXPECT_THAT(trace_.Problems(From(server)), IsEmpty());
  EXPECT_TRUE(ReadFile(entry) == Pdb());
}

TEST_F(SymbolServer, UnwritableCacheCostsNoNames) {
  home_.Write("caches", "a file, not a folder");
  const HttpServer server(ServePdb({.body = Pdb()}));
  EXPECT_EQ(trace_.Folded(From(server)), PaintIsNamed());
  EXPECT_THAT(ProblemMessage(trace_.Info(From(server)), "symbol_download_failed"),
              HasSubstr("cannot write"));
}

// Lets no request be answered until `count` wait at once, or a long time has passed.
class Rendezvous {
 public:
  explicit Rendezvous(int count) : missing_(count) {}

  void Arrive() {
    std::unique_lock lock(mutex_);
    --missing_;
    changed_.notify_all();
    if (!changed_.wait_for(lock, std::chrono::seconds(15), [&] { return missing_ <= 0; }))
      was_met_ = false;
  }
  bool was_met() const { return was_met_; }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int missing_;
  std::atomic<bool> was_met_ = true;
};

TEST_F(SymbolServer, ModulesAreFetchedInParallel) {
  Rendezvous four(4);
  const HttpServer server([&](const std::string&) {
    four.Arrive();
    return CannedReply{404};
  });
  const Scenario trace(ManyModules(4, [](size_t i) { return fmt::format("m{}.pdb", i); }));
  EXPECT_EQ(trace.Problems(From(server))["missing_symbols"], 4);
  EXPECT_TRUE(four.was_met());
}

TEST_F(SymbolServer, ProcessesShareTheCache) {
  Rendezvous three(3);
  const HttpServer server([&, serve = ServePdb({.body = Pdb()})](const std::string& path) {
    three.Arrive();
    return serve(path);
  });
  const std::string line = PaintIsNamed().begin()->first + " 1\n";
  EXPECT_EQ(
      home_.Shell(fmt::format(
          "for i in 1 2 3; do '{}' export '{}' --symbols {} --format folded -o - 2>&1 & done; wait",
          TRACELODE_PROGRAM, trace_.path(), server.url())),
      line + line + line);
  EXPECT_TRUE(three.was_met());
  EXPECT_EQ(CachedFiles(), "./caches/tracelode/symbols/" + library_.PdbStorePath() + "\n");
}

TEST_F(SymbolServer, NamesFromATraceStayBelowTheServersRootAndInsideTheCache) {
  const Words names = {"..",
                       "../../../escape.pdb",
                       "..\\..\\escape.pdb",
                       "/etc/escape.pdb",
                       "@127.0.0.1:1/x.pdb",
                       "a@b.pdb",
                       "%2e%2e",
                       "x.pdb?q=1",
                       "a b&c.pdb",
                       "C:escape.pdb",
                       "nul.pdb",
                       ".. "};
  // Every module has the library's identity, so that whatever is asked for gets stored.
  std::string text = ManyModules(names.size(), [&](size_t i) { return names[i]; });
  const std::string sampled = library_.SampledInPaint();
  const std::string guid = sampled.substr(sampled.find("guid="), 42);
  for (size_t at = text.find("pdb='"); at != std::string::npos;
       at = text.find("pdb='", at + guid.size() + 1)) {
    text.insert(at, guid);
  }
  const HttpServer server([&](const std::string&) { return CannedReply{.body = Pdb()}; });
  Scenario(text).Problems({"--symbols", server.url() + "/root/"});

  EXPECT_THAT(
      server.requests(),
      Each(testing::MatchesRegex("/root/[A-Za-z0-9%][A-Za-z0-9%.]*/[0-9A-Fa-f]+/[A-Za-z0-9%.]+")));
  EXPECT_THAT(server.requests(), Contains(HasSubstr("/root/%252e%252e/")));
  EXPECT_THAT(CachedFiles(),
              HasSubstr("symbols/escape.pdb/" + library_.debug_id() + "/escape.pdb"));
  EXPECT_EQ(home_.Shell("find . -type f -not -path './caches/tracelode/symbols/*/*'"), "");
}

TEST_F(SymbolServer, NtSymbolPathNamesAServerAndItsCache) {
  const HttpServer server(ServePdb({.body = Pdb()}));
  const Variable path("_NT_SYMBOL_PATH",
                      fmt::format("C:\\mine;SRV*{}*{}", home_.PathOf("store"), server.url()));
  trace_.Folded({"--no-symbols"});
  EXPECT_THAT(server.requests(), IsEmpty());
  EXPECT_EQ(trace_.Folded(), PaintIsNamed());
  EXPECT_EQ(CachedFiles(), "./store/" + library_.PdbStorePath() + "\n");
}

TEST_F(SymbolServer, DebuginfodGivesDebugFilesAndTheirSharedPart) {
  const LinuxLibrary library;
  library.Shell(
      "cp libpaint.so twin && dwz -m shared -M /absent/shared libpaint.so twin && "
      "objcopy --only-keep-debug libpaint.so apart");
  const std::string shared_id =
      library.Shell("readelf -n shared | awk '/Build ID/ { printf \"%s\", $3 }'");
  const HttpServer first(ServeOnly("buildid/" + library.build_id() + "/debuginfo",
                                   {.body = ReadFile(library.PathOf("apart"))}));
  const HttpServer second(ServeOnly("buildid/" + shared_id + "/debuginfo",
                                    {.body = ReadFile(library.PathOf("shared"))}));
  const Variable urls("DEBUGINFOD_URLS", first.url() + "/ " + second.url());

  const FileOf trace(
      SampledElf("/absent/libpaint.so", library.build_id(), {library.OffsetOf("AfterLeaf")}));
  const Counts expected = {
      {"app (100);libpaint.so!AfterLeaf(int) " + library.PathOf("paint.cc") + ":23", 1}};
  for (int run = 0; run < 2; ++run) EXPECT_EQ(trace.Folded({"--lines"}), expected);
  trace_.Folded();
  EXPECT_EQ(first.requests().size() + second.requests().size(), 3U);
}

TEST_F(SymbolServer, ShortNamesStandForTheirHosts) {
  // As the proxy, this server learns the host and refuses it. Nothing leaves the machine.
  for (const auto& [name, host] : std::map<std::string, std::string>{
           {"microsoft", "msdl.microsoft.com:443"},
           {"mozilla", "symbols.mozilla.org:443"},
           {"chromium", "chromium-browser-symsrv.commondatastorage.googleapis.com:443"}}) {
    const HttpServer proxy([](const std::string&) { return CannedReply{400}; });
    const Variable through("https_proxy", proxy.url());
    trace_.Folded({"--symbols", name});
    EXPECT_THAT(proxy.requests(), Not(IsEmpty()));
    EXPECT_THAT(proxy.requests(), Each(host));
  }
}

TEST_F(SymbolServer, PasswordAndTokenAreSentButNeverShown) {
  const HttpServer server([&](const std::string& path) {
    return path.ends_with(".pdb?token=hunter2") ? CannedReply{.body = Pdb()} : CannedReply{401};
  });
  const Words options = {"--symbols",
                         "http://me:hunter2@" + server.url().substr(7) + "?token=hunter2"};
  const Json info = trace_.Info(options);
  EXPECT_EQ(FindBy(info["modules"], "name", "paint.dll")["symbols"], "lines");
  EXPECT_THAT(info.dump(), Not(HasSubstr("hunter2")));
}

TEST_F(SymbolServer, ProgressNamesTheDownload) {
  const HttpServer server(ServeOnly("x", {.body = std::string(2048, 'x')}));
  CapturedOutput terminal(100);
  Progress progress(terminal, std::chrono::milliseconds(0));
  progress.BeginStage("", 1);
  Downloader({}, progress).Get(server.url() + "/x", "xul.pdb");
  EXPECT_THAT(terminal.text(), HasSubstr(" xul.pdb"));
}

TEST_F(SymbolServer, SourceMapsComeFromANamedServer) {
  const HttpServer server(ServeOnly(
      "js/app.js.map",
      {.body = R"({"version":3,"sources":["a.ts"],"names":["start"],"mappings":"SAEKA"})"}));
  const Scenario trace(WithApp(R"(
    0s js.load pid=100 start=0x1000 size=16 name='JS:*s https://example.com/js/app.js?v=1:1:11'
    1ms sample tid=1 stack=0x1000)"));
  EXPECT_EQ(trace.Folded(From(server)),
            (Counts{{"app.exe (100);start https://example.com/js/a.ts:3:6", 1}}));
}

using LongWindowsSymbols = SymbolServer;

TEST_F(LongWindowsSymbols, BuildUnderWineDownloadsExpandsAndNames) {
  const WindowsLibrary stripped("");
  std::string cabinet_path = stripped.PdbStorePath();
  cabinet_path.back() = '_';
  const HttpServer storage(
      ServeOnly("blob", {.body = stripped.Shell("gcab -c -z c paint.pdb && cat c")}));
  const HttpServer server(
      ServeOnly(cabinet_path, {.status = 302, .location = storage.url() + "/blob"}));
  const HttpServer cutting(ServePdb({.body = Pdb(), .hangs_up = true}));
  const Scenario trace(stripped.SampledInPaint());
  const WineFolder folder;
  const std::string output =
      folder.Shell(fmt::format(R"(
    wine '{0}' export '{1}' --symbols {2} --format tlode -o stripped.tlode
    wine '{0}' export '{3}' --symbols '{4}' --format folded -o -
    wine '{0}' info '{3}' --symbols {5} | grep -c 'partial file'
    find '{6}' -path '*Local/tracelode/symbols/*' -type f -name '*.pdb' | wc -l)",
                               kRealProgram, trace.path(), server.url(), trace_.path(),
                               library_.path(), cutting.url(), WineFolder::DriveC()));
  EXPECT_EQ(Files({folder.PathOf("stripped.tlode")}).Folded(), PaintIsNamed());
  EXPECT_EQ(output, PaintIsNamed().begin()->first + " 1\n1\n1\n");
}

}  // namespace
}  // namespace tracelode::test
