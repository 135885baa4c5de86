#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "record/linux/launch/confinement.h"
#include "record/linux/launch/scratch_folder.h"
#include "record/linux/launch/target.h"
#include "record/linux/loop/live_recording.h"
#include "record/linux/os/descriptor.h"
#include "record/linux/probe/call_probe.h"
#include "record/runtimes/runtime.h"

namespace tracelode::record {

// Readies a command for being recorded: its user, its scratch folder, its runtimes' flags and the
// probes, as far as a Snap or Flatpak allows them.
class CommandSetup {
 public:
  CommandSetup(const RecordRequest& request, const Tell& tell);

  // Changes the launch, and gives the runtimes that the command may start.
  std::vector<std::unique_ptr<RuntimeRun>> Prepare(const EventPlan& plan,
                                                   const LibraryInvitation& invitation);
  // Hands the recording what it must listen to.
  void Join(LiveRecording& recording);
  // Once the command's process is being recorded.
  void FollowLaunches(LiveRecording& recording);
  void TellOfChanges(const LiveRecording& recording) const;
  void TellOfLostCommand() const;
  // The scratch folder is kept for a process that outlives the recording.
  void SetFolderInUse(bool is_in_use);

  const Launch& launch() const { return launch_; }
  const std::optional<Account>& user() const { return user_; }
  bool is_browser() const { return runtime_.is_browser; }
  // By which processes that Flatpak's portal starts can be known. Empty for other commands.
  std::string PortalFolder() const;

 private:
  const Runtime& FindRuntime();
  void ChooseProbe(const EventPlan& plan);
  std::vector<std::unique_ptr<RuntimeRun>> StartRuntimes();
  void PrepareCallProbe(const std::vector<std::unique_ptr<RuntimeRun>>& runtimes);
  void ApplyCallersWishes();

  const RecordRequest& request_;
  const Tell& tell_;
  std::optional<Account> user_;
  Launch launch_;
  std::optional<Confinement> package_;
  const Runtime& runtime_;
  std::optional<ScratchFolder> scratch_;
  ProbeSettings probe_;
  bool package_refuses_probe_ = false;
  bool times_calls_ = false;
  std::optional<CallRingReader> call_ring_;
  Descriptor probe_listener_;
  Descriptor launch_listener_;
  Descriptor log_;
};

}  // namespace tracelode::record
