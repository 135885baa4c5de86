#include <csignal>
#include <thread>

#include "support/record/split_page.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

// An ordinary user may be unable to reach the checkout.
void CopyPlaywright(const Recorded& trace) {
  trace.Shell("mkdir node_modules && cp -r '" TRACELODE_SOURCE_DIR
              "/node_modules/playwright-core' node_modules");
}

std::string PlaywrightScript(const std::string& url, const std::string& between = "") {
  return R"((async () => {
    const executablePath = require('child_process').execSync('command -v chromium').toString().trim();
    const browser = await require('playwright-core').chromium.launch({ executablePath });
    let page = await browser.newPage();)" +
         between + R"(
    await page.goto(')" +
         url + R"(');
    console.log('dots:', (await page.textContent('body')).split('..........').length - 1);
    await browser.close();
  })())";
}

std::string PuppeteerScript(const std::string& options, const std::string& url) {
  return "(async () => { const browser = await require('" +
         Provided("npm/node_modules/puppeteer-core") + "').launch(" + options +
         "); const page = await browser.newPage(); await page.goto('" + url +
         "'); await browser.close(); })()";
}

TEST(RecordDrivenBrowser, PlaywrightGivesThePagesNamesMarksEventsAndHeap) {
  SplitPage trace;
  CopyPlaywright(trace);
  trace.Write("drive.js", PlaywrightScript(trace.url()));
  ASSERT_EQ(trace.Record({"--heap", "--", "node", "drive.js"}), 0) << trace.Log();
  EXPECT_THAT(trace.Log(),
              testing::AllOf(HasSubstr("dots: 4\n"), HasSubstr("gave chromium --js-flags")));
  trace.ExpectNamesMarksAndEvents();
  trace.ExpectLeak();
  const ProblemCounts problems = trace.Problems();
  EXPECT_EQ(problems["own_malloc"] + problems["heap_not_seen"] + problems["js_heap_unread"], 0);
}

TEST(LongRecordDrivenBrowser, ThePipeOutlastsAKilledRecorder) {
  SplitPage trace;
  CopyPlaywright(trace);
  trace.Write("drive.js", PlaywrightScript(trace.url(), R"(
    require('fs').writeFileSync('opened', '');
    while (!require('fs').existsSync('killed')) await page.waitForTimeout(10);)"));
  BackgroundProgram& recorder = trace.StartRecording({"--heap", "--", "node", "drive.js"});
  ASSERT_TRUE(Eventually([&] { return trace.Has("opened"); }));
  kill(recorder.pid(), SIGKILL);
  trace.Write("killed", "");
  EXPECT_TRUE(Eventually([&] { return trace.Log().find("dots: 4") != std::string::npos; }))
      << trace.Log();
}

TEST(LongRecordDrivenBrowser, AStalledRecorderStillGetsTheFirstScriptsHeap) {
  SplitPage trace;
  CopyPlaywright(trace);
  trace.Write("drive.js", PlaywrightScript(trace.url(), R"(
    await page.waitForTimeout(1000);
    require('fs').writeFileSync('started', '');
    while (!require('fs').existsSync('stalled')) await page.waitForTimeout(10);
    page = await browser.newPage();)"));
  BackgroundProgram& recorder = trace.StartRecording({"--heap", "--", "node", "drive.js"});
  ASSERT_TRUE(Eventually([&] { return trace.Has("started"); }));
  kill(recorder.pid(), SIGSTOP);
  trace.Write("stalled", "");
  std::this_thread::sleep_for(std::chrono::seconds(3));
  kill(recorder.pid(), SIGCONT);
  ASSERT_TRUE(Eventually([&] { return recorder.HasEnded(); }));
  trace.ExpectLeak();
  EXPECT_EQ(trace.Problems()["js_heap_late"], 0);
}

// A file and the page on loopback are of different sites, and so in different processes.
BackgroundProgram& RecordHeapOfFile(SplitPage& trace, const std::string& html) {
  trace.Write("outer.html", html);
  Words words = {"--heap", "--"};
  for (const std::string& word : ChromiumCommand("outer.html")) words.push_back(word);
  words.insert(words.end(), {"--disable-popup-blocking", "--enable-logging=stderr"});
  return trace.StartRecording(words);
}

TEST(LongRecordDrivenBrowser, FramesAndTabsOfAnotherSiteHaveTheirFirstScriptsHeap) {
  for (const std::string_view html :
       {"<iframe src='{}'></iframe>", "<script>open('{}', '', 'noopener')</script>"}) {
    SCOPED_TRACE(html);
    SplitPage trace;
    BackgroundProgram& recorder =
        RecordHeapOfFile(trace, fmt::format(fmt::runtime(html), trace.url()));
    ASSERT_TRUE(Eventually([&] { return trace.is_done() || recorder.HasEnded(); }));
    ASSERT_EQ(trace.Interrupt(), 0) << trace.Log();
    trace.ExpectLeak();
    EXPECT_EQ(trace.Problems()["js_heap_late"], 0);
  }
}

// It begins in its opener's isolate, whose profiler would stop if the popup had started it too.
TEST(LongRecordDrivenBrowser, APopupThatLeavesItsOpenersProcessIsAProblem) {
  SplitPage trace;
  BackgroundProgram& recorder =
      RecordHeapOfFile(trace, "<script>open('" + trace.url() + "')</script>");
  ASSERT_TRUE(Eventually([&] { return trace.is_done() || recorder.HasEnded(); }));
  ASSERT_EQ(trace.Interrupt(), 0) << trace.Log();
  EXPECT_EQ(trace.Problems()["js_heap_late"], 1);
}

TEST(LongRecordDrivenBrowser, AFrameDoesNotWaitForAKilledRecorder) {
  SplitPage trace;
  BackgroundProgram& recorder = RecordHeapOfFile(trace, R"(<body><script>
    console.log('is polling');
    const poll = () => document.body.append(Object.assign(document.createElement('script'),
      { src: 'later.js', onerror: () => setTimeout(poll, 50) }));
    poll();
  </script>)");
  ASSERT_TRUE(Eventually([&] { return trace.Log().find("is polling") != std::string::npos; }));
  // The browser leads a group, and is the last child to be started.
  const std::string children = ReadFile(fmt::format("/proc/{0}/task/{0}/children", recorder.pid()));
  const pid_t browser = std::stoi(children.substr(children.rfind(' ', children.size() - 2) + 1));
  kill(recorder.pid(), SIGKILL);
  trace.Write("later.js", "document.body.innerHTML = '<iframe src=" + trace.url() + ">'");
  EXPECT_TRUE(Eventually([&] { return trace.is_done(); })) << trace.Log();
  EXPECT_EQ(kill(-browser, SIGKILL), 0);
}

TEST(LongRecordDrivenBrowser, AClosedPopupLeavesItsOpenersHeapAndABlockedWorkerIsNotAwaited) {
  SplitPage trace;
  CopyPlaywright(trace);
  trace.Write("drive.js", R"((async () => {
    const browser = await require('playwright-core').chromium.launch({ executablePath: '/usr/bin/chromium' });
    const page = await browser.newPage();
    await page.goto(')" + trace.url() +
                              R"(');
    const [popup] = await Promise.all([page.waitForEvent('popup'), page.evaluate('open("about:blank"), 0')]);
    await page.waitForTimeout(500);
    await popup.close();
    await page.evaluate('new Worker(URL.createObjectURL(new Blob(["for (;;);"]))), 0');
    await page.waitForTimeout(1500);
    await browser.close();
  })())");
  ASSERT_EQ(trace.Record({"--heap", "--", "node", "drive.js"}), 0) << trace.Log();
  EXPECT_THAT(WeightOf(trace.Folded({"--metric", "heap-live", "--allocator", "js"}), {"leak"}),
              IsWithin(8'000'000, 32'000'000));
  EXPECT_EQ(trace.Problems()["js_heap_unread"], 1);
}

TEST(LongRecordDrivenBrowser, AServiceWorkersHeapOutlastsAClosedPage) {
  SplitPage trace;
  CopyPlaywright(trace);
  trace.Write("worker.js", R"(
    function hoard() { return Array.from({ length: 20000 }, () => new Array(100).fill(0.5)); }
    onmessage = ({ source }) => { self.kept = hoard(); source.postMessage(0); };)");
  trace.Write("drive.js", PlaywrightScript(trace.url(), R"(
    const context = await browser.newContext();
    const first = await context.newPage();
    await first.goto(')" + trace.url() + R"(');
    await first.evaluate('navigator.serviceWorker.register("worker.js"), navigator.serviceWorker.ready');
    const second = await context.newPage();
    await second.goto(first.url());
    await first.close();
    await second.evaluate(() => new Promise((resolve) => {
      navigator.serviceWorker.onmessage = () => resolve();
      navigator.serviceWorker.controller.postMessage(0);
    }));)"));
  ASSERT_EQ(trace.Record({"--heap", "--", "node", "drive.js"}), 0) << trace.Log();
  EXPECT_THAT(WeightOf(trace.Folded({"--metric", "heap-live", "--allocator", "js"}), {"hoard"}),
              IsWithin(4'000'000, 16'000'000));
  EXPECT_EQ(trace.Problems()["lost_js_heap_profiles"], 0);
}

TEST(LongRecordDrivenBrowser, PlaywrightsTestRunnerWithTwoWorkers) {
  SKIP_WITHOUT(Provided("npm"));
  SplitPage trace;
  trace.Shell("ln -s '" + Provided("npm/node_modules") + "' .");
  trace.Write("page.spec.js", R"(const { test } = require('@playwright/test');
    test.use({ launchOptions: { executablePath: '/usr/bin/chromium' } });
    for (const name of ['first', 'second']) test(name, ({ page }) => page.goto(')" +
                                  trace.url() + "'));");
  ASSERT_EQ(trace.Record({"--heap-graph", "--", "npx", "--offline", "playwright", "test",
                          "--workers=2", "--fully-parallel"}),
            0)
      << trace.Log();
  trace.ExpectNamesMarksAndEvents(2);
  EXPECT_EQ(trace.Rows(R"(SELECT count(*) FROM heap_graphs JOIN threads ON threads.id = thread_id
                          JOIN processes ON processes.id = process_id WHERE site GLOB '*127.0.0.1*')")
                [0][0],
            2);
  // The runner's heap is the largest.
  ASSERT_EQ(trace.Run({TRACELODE_PROGRAM, "objects", "trace.tlode"}), 0);
  EXPECT_THAT(trace.Log(), testing::HasSubstr("Window / http://127.0.0.1"));
}

TEST(LongRecordDrivenBrowser, PuppeteerOverItsSocketAndOverThePipe) {
  SKIP_WITHOUT(Provided("npm"));
  for (const bool has_pipe : {false, true}) {
    SplitPage trace;
    trace.Write("drive.js",
                PuppeteerScript(std::string("{ executablePath: '/usr/bin/chromium', pipe: ") +
                                    (has_pipe ? "true }" : "false }"),
                                trace.url()));
    ASSERT_EQ(trace.Record({"--heap", "--", "node", "drive.js"}), 0) << trace.Log();
    trace.ExpectNamesMarksAndEvents();
    if (has_pipe) trace.ExpectLeak();
    EXPECT_EQ(trace.Problems()["js_heap_late"], 0);
    EXPECT_EQ(trace.Problems()["js_heap_unread"], has_pipe ? 0 : 1);
  }
}

TEST(LongRecordDrivenBrowser, FirefoxUnderPuppeteer) {
  SKIP_WITHOUT(Provided("npm"));
  SplitPage trace;
  trace.Write("drive.js",
              PuppeteerScript("{ browser: 'firefox', executablePath: '/usr/bin/firefox-esr' }",
                              trace.url()));
  // Node must not get the browser's flags.
  ASSERT_EQ(trace.Record({"--gecko", "--runtime", "firefox", "--", "node", "drive.js"}), 0)
      << trace.Log();
  trace.ExpectNamesMarksAndEvents();
}

TEST(LongRecordDrivenBrowser, Chromedriver) {
  SKIP_WITHOUT("/usr/bin/chromedriver");
  SplitPage trace;
  trace.Write("drive.js", R"(
    const driver = require('child_process').spawn('chromedriver', ['--port=0']);
    driver.stdout.on('data', async (text) => {
      const port = /successfully on port (\d+)/.exec(text)?.[1];
      if (!port) return;
      const call = async (method, path, body) => (await (await fetch(
        `http://127.0.0.1:${port}/session${path}`, { method, body: JSON.stringify(body) })).json()).value;
      const options = { args: ['--headless'] };
      const { sessionId } = await call('POST', '', { capabilities: { alwaysMatch: { 'goog:chromeOptions': options } } });
      await call('POST', `/${sessionId}/url`, { url: ')" +
                              trace.url() + R"(' });
      await call('DELETE', `/${sessionId}`);
      driver.kill();
    });)");
  ASSERT_EQ(trace.Record({"--heap", "--", "node", "drive.js"}), 0) << trace.Log();
  trace.ExpectNamesMarksAndEvents();
  trace.ExpectLeak();
  EXPECT_EQ(trace.Problems()["js_heap_late"] + trace.Problems()["js_heap_unread"], 0);
}

TEST(LongRecordDrivenBrowser, FlagsGoBehindTheBrowsersNameUnderEnv) {
  SplitPage trace;
  Words words = {"--runtime", "chromium", "--", "env", "A=1"};
  for (const std::string& word : ChromiumCommand(trace.url())) words.push_back(word);
  BackgroundProgram& recorder = trace.StartRecording(words);
  ASSERT_TRUE(Eventually([&] { return trace.is_done() || recorder.HasEnded(); }));
  ASSERT_EQ(trace.Interrupt(), 0) << trace.Log();
  trace.ExpectNamesMarksAndEvents();
}

}  // namespace
}  // namespace tracelode::test
