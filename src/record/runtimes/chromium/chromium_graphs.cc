#include "record/runtimes/chromium/chromium_graphs.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text/units.h"

namespace tracelode::record {
namespace {

constexpr const char* kObjectGroup = "tracelode";

uint32_t NumberAt(const json::Value& object, const char* key) {
  return static_cast<uint32_t>(json::WholeNumberOf(json::Member(object, key)).value_or(0));
}

bool IsBrowsersOwn(std::string_view url) {
  return url.starts_with("chrome") || url.starts_with("devtools:");
}

}  // namespace

ChromiumGraphs::ChromiumGraphs(DevToolsPipe& pipe, std::string path_prefix, GraphSource& graphs)
    : pipe_(pipe), path_prefix_(std::move(path_prefix)), graphs_(graphs) {
  pipe.AddListener([this](const DevToolsPipe::Event& event) {
    if (event.name == "Target.detachedFromTarget" || event.name == "Inspector.targetCrashed") {
      const std::string_view named = json::TextOf(json::Member(event.parameters, "sessionId"));
      return End(std::string(named.empty() ? event.session : named), /*is_complete=*/false);
    }
    if (event.name != "HeapProfiler.addHeapSnapshotChunk") return;
    const std::string session(event.session);
    try {
      if (const Snapshot* snapshot = Find(session); snapshot != nullptr && snapshot->output)
        snapshot->output->Write(json::TextOf(json::Member(event.parameters, "chunk")));
    } catch (const Error&) {
      End(session, /*is_complete=*/false);
    }
  });
}

void ChromiumGraphs::Take(const std::string& session, GraphSource::File file) {
  file.path = fmt::format("{}{}.heapsnapshot", path_prefix_, ++file_count_);
  unfinished_[session].file = std::move(file);
  pipe_.Call(session, "Target.getTargetInfo", json::Value::object(),
             [this, session](const json::Value& result) {
               const json::Value& target = json::Member(result, "targetInfo");
               if (IsBrowsersOwn(json::TextOf(json::Member(target, "url")))) {
                 unfinished_.erase(session);
                 return;
               }
               ListListeners(session, "this");
               ListListeners(session, "this.document");
               // A session answers in order, so their further calls have been made by then.
               pipe_.Call(session, "Runtime.getIsolateId", json::Value::object(),
                          [this, session](const json::Value& /*result*/) { Begin(session); });
             });
}

bool ChromiumGraphs::has_answering_page() const {
  return std::any_of(unfinished_.begin(), unfinished_.end(),
                     [](const auto& entry) { return entry.second.output != nullptr; });
}

void ChromiumGraphs::GiveUp() {
  while (is_busy()) End(std::string(unfinished_.begin()->first), /*is_complete=*/false);
}

// For the document, those of all its nodes.
void ChromiumGraphs::ListListeners(const std::string& session, std::string_view target) {
  const auto add = [this, session](const json::Value& result) {
    Snapshot* snapshot = Find(session);
    if (snapshot == nullptr) return;
    for (const json::Value& listener : json::Elements(json::Member(result, "listeners"))) {
      snapshot->file.context.listeners.push_back(
          {.type = std::string(json::TextOf(json::Member(listener, "type"))),
           .script_id = static_cast<uint32_t>(
               ParseDecimal(json::TextOf(json::Member(listener, "scriptId"))).value_or(0)),
           .line = NumberAt(listener, "lineNumber"),
           .column = NumberAt(listener, "columnNumber")});
    }
  };
  pipe_.Call(session, "Runtime.evaluate",
             {{"expression", target}, {"objectGroup", kObjectGroup}, {"silent", true}},
             [this, session, add](const json::Value& result) {
               const json::Value& id = json::Member(json::Member(result, "result"), "objectId");
               if (!id.is_string()) return;
               pipe_.Call(session, "DOMDebugger.getEventListeners",
                          {{"objectId", id}, {"depth", -1}, {"pierce", true}}, add);
             });
}

void ChromiumGraphs::Begin(const std::string& session) {
  // The handles would be the listeners' shortest paths.
  pipe_.Call(session, "Runtime.releaseObjectGroup", {{"objectGroup", kObjectGroup}});
  Snapshot* snapshot = Find(session);
  if (snapshot == nullptr) return;
  try {
    snapshot->output = std::make_unique<FileOutput>(snapshot->file.path, /*is_private=*/true);
  } catch (const Error&) {
    return End(session, /*is_complete=*/false);
  }
  pipe_.Call(session, "HeapProfiler.takeHeapSnapshot", json::Value::object(),
             [this, session](const json::Value& result) {
               if (result.is_null()) return End(session, /*is_complete=*/false);
               pipe_.Call(session, "HeapProfiler.getSamplingProfile", json::Value::object(),
                          [this, session](const json::Value& sampled) {
                            if (Snapshot* taken = Find(session))
                              taken->file.context.sampling_profile = SamplingProfileIn(sampled);
                            End(session, /*is_complete=*/true);
                          });
             });
}

void ChromiumGraphs::End(const std::string& session, bool is_complete) {
  const auto ended = unfinished_.extract(session);
  if (!ended) return;
  Snapshot& snapshot = ended.mapped();
  if (!is_complete) return graphs_.NoteMissing(fmt::format("a page at '{}'", snapshot.file.name));
  try {
    snapshot.output->Commit();
    graphs_.Add(std::move(snapshot.file));
  } catch (const Error& error) {
    graphs_.NoteMissing(error.what());
  }
}

ChromiumGraphs::Snapshot* ChromiumGraphs::Find(const std::string& session) {
  const auto found = unfinished_.find(session);
  return found == unfinished_.end() ? nullptr : &found->second;
}

}  // namespace tracelode::record
