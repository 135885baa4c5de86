#include "trace/engines/event_names.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/text/text.h"
#include "base/text/url.h"
#include "base/text/utf8.h"

namespace tracelode {
namespace {

struct EventNames {
  SliceCategory category;
  std::string_view names;  // Between commas. A star at the end stands for any rest.
};

constexpr auto kChromiumEventNames = std::to_array<EventNames>({
    {SliceCategory::kFrame, "AnimationFrame,WebFrameWidgetImpl::BeginMainFrame"},
    {SliceCategory::kInput, "EventTiming,WidgetBaseInputHandler::OnHandleInputEvent"},
    {SliceCategory::kRequest, "ResourceFinish,ResourceLoad,ResourceSendRequest"},
    {SliceCategory::kNavigation,
     "CommitLoad,MarkDOMContent,MarkLoad,RenderFrameImpl::didCommitProvisionalLoad,"
     "RenderFrameImpl::didFinishLoad,firstContentfulPaint,largestContentfulPaint::Candidate"},
    {SliceCategory::kTask, "MessageLoop::RunTask,RunTask,ThreadControllerImpl::RunTask"},
    {SliceCategory::kScript,
     "EvaluateScript,EventDispatch,FireAnimationFrame,FireIdleCallback,FunctionCall,"
     "HandlePostMessage,PageAnimator::serviceScriptedAnimations,"
     "RunMicrotasks,RunPostTaskCallback,TimerFire,XHRLoad,XHRReadyStateChange,"
     "v8.callAsConstructor,v8.callFunction,v8.evaluateModule,v8.newInstance,v8.run"},
    {SliceCategory::kJsParsing,
     "BackgroundCompileTask::Run,V8.CollectSourcePositions,V8.Compile,V8.CompileCode,"
     "V8.CompileCodeBackground,V8.CompileDeserialize,V8.CompileEval,V8.CompileScript,"
     "V8.CompileStreamed*,V8.ParseFunction,V8.ParseProgram,v8.compile,v8.compileModule,"
     "v8.deserializeOnBackground,v8.parseOnBackground,v8.produceCache,v8.produceModuleCache"},
    {SliceCategory::kJitCompiling,
     "V8.BytecodeBudgetInterrupt*,V8.FinalizeBaseline*,V8.FinalizeMaglev*,"
     "V8.InstallOptimizedFunctions,V8.Maglev*,V8.Optimize*,V8.TurbofanTask,wasm."
     "BaselineCompilation,"
     "wasm.CompileLazy,wasm.SyncCompile,wasm.TopTierCompilation"},
    {SliceCategory::kDeoptimisation, "V8.DeoptimizeCode"},
    {SliceCategory::kGc, "BlinkGC.*,CppGC.*,MajorGC,MinorGC,V8.GC*"},
    {SliceCategory::kHtmlParsing, "HTMLDocumentParser::PumpTokenizer,ParseHTML"},
    {SliceCategory::kCssParsing, "CSSParserImpl::parseStyleSheet,ParseAuthorStyleSheet"},
    {SliceCategory::kStyle,
     "RecalculateStyles,StyleEngine::updateActiveStyleSheets,UpdateLayoutTree"},
    {SliceCategory::kLayout,
     "HitTest,IntersectionObserverController::computeIntersections,Layout,"
     "LocalFrameView::layout"},
    {SliceCategory::kPaint,
     "Commit,CompositeLayers,Decode "
     "Image,Layerize,LocalFrameView::RunCompositingInputsLifecyclePhase,"
     "LocalFrameView::RunPaintLifecyclePhase,LocalFrameView::RunPrePaintLifecyclePhase,Paint,"
     "PrePaint,RasterTask"},
});

// What a flush does outside a reflow is mostly to build frames for new styles, and Blink counts its
// own such work as style.
constexpr auto kGeckoMarkerNames = std::to_array<EventNames>({
    {SliceCategory::kFrame, "RefreshDriverTick"},
    {SliceCategory::kInput, "Keypress Latency,Mouse Up Followed By Click Present Latency"},
    {SliceCategory::kRequest, "Load *"},
    {SliceCategory::kNavigation,
     "DocumentLoad,FirstContentfulPaint,LargestContentfulPaint,Navigation::Start"},
    {SliceCategory::kTask, "LongIdleTask,LongTask"},
    {SliceCategory::kScript,
     "ChromeUtils.importESModule,DOMEvent,ModuleEvaluation,Perform microtasks,ScriptExecution,"
     "requestAnimationFrame callbacks,setTimeout callback"},
    {SliceCategory::kJsParsing, "ScriptCompileMainThread,ScriptInstantiation"},
    {SliceCategory::kDeoptimisation, "Bailout,Invalidate"},
    {SliceCategory::kGc, "CCSlice,ForgetSkippable,GCMinor,GCSlice,IdlePurge"},
    {SliceCategory::kHtmlParsing, "HTMLParserTreeOps"},
    {SliceCategory::kStyle, "DoFlushPendingNotifications,Styles"},
    {SliceCategory::kLayout, "Reflow,Reflow (interruptible),Reflow (sync)"},
    {SliceCategory::kPaint,
     "DisplayList,DisplayListResources,ForwardDPTransaction,ViewManagerFlush,WrDisplayList"},
});

SliceCategory CategoryIn(std::span<const EventNames> table, std::string_view name) {
  for (const EventNames& row : table) {
    for (std::string_view rest = row.names; !rest.empty();) {
      const std::string_view known = TakeUntil(rest, ',');
      if (known.ends_with('*') ? name.starts_with(known.substr(0, known.size() - 1))
                               : name == known)
        return row.category;
    }
  }
  return SliceCategory::kNone;
}

}  // namespace

SliceCategory CategoryOfChromiumEvent(std::string_view name) {
  return CategoryIn(kChromiumEventNames, name);
}

SliceCategory CategoryOfGeckoMarker(std::string_view name) {
  return CategoryIn(kGeckoMarkerNames, name);
}

bool IsUserTimingCategory(std::string_view categories) {
  while (!categories.empty()) {
    const std::string_view category = TakeUntil(categories, ',');
    if (category == "blink.user_timing" || category == "blink.console" ||
        category == "node.perf.usertiming" || category == "node.console")
      return true;
  }
  return false;
}

std::string_view KeptFieldKey(std::string_view key) {
  constexpr auto kKeys = std::to_array<std::string_view>(
      {"event", "fileName", "functionName", "lineNumber", "type", "url"});
  const auto* const found = std::find(kKeys.begin(), kKeys.end(), key);
  return found == kKeys.end() ? std::string_view() : *found;
}

bool IsGeckoSlice(const Trace& trace, const Marker& marker) {
  const std::string_view provider = trace.strings[marker.provider];
  return marker.category != SliceCategory::kNone &&
         (provider == kGeckoEvents || provider.starts_with("Mozilla."));
}

std::string AsFieldText(std::string_view text) {
  constexpr size_t kLongest = 500;
  const std::string safe = WithoutCredentials(text).value_or(std::string(text));
  return NarrowToUtf8(AsBytes(std::string_view(safe).substr(0, kLongest)));
}

}  // namespace tracelode
