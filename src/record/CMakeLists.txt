if(WIN32)
  tracelode_layer(record USES symbols SOURCES windows/recorder_windows.cc)
  return()
endif()

tracelode_layer(record USES gecko perf perfetto probe_ring symbols tlode v8 SOURCES
  linux/account.cc
  linux/attach.cc
  linux/doctor.cc
  linux/instrumented_process.cc
  linux/library_channel.cc
  linux/library_service.cc
  linux/live_code.cc
  linux/live_memory.cc
  linux/live_recording.cc
  linux/machine.cc
  linux/memory_poller.cc
  linux/node_heaps.cc
  linux/own_process.cc
  linux/perf_events.cc
  linux/perfetto_producer.cc
  linux/perfetto_service.cc
  linux/probe_ring.cc
  linux/probe_service.cc
  linux/probe_stacks.cc
  linux/probed_process.cc
  linux/proc_files.cc
  linux/producer_heaps.cc
  linux/recorder.cc
  linux/region_checker.cc
  linux/ring_buffer.cc
  linux/ring_inbox.cc
  linux/runtime_files.cc
  linux/scratch_folder.cc
  linux/stop_signals.cc
  linux/target.cc
  linux/trace_file.cc
  linux/tracepoints.cc
  linux/wait_inspector.cc
  runtimes/chromium.cc
  runtimes/chromium_js_heap.cc
  runtimes/chromium_page.cc
  runtimes/devtools_pipe.cc
  runtimes/firefox.cc
  runtimes/launch.cc
  runtimes/node.cc)
target_link_libraries(tracelode_record PRIVATE json_library)
target_include_directories(tracelode_record PRIVATE "${PROJECT_SOURCE_DIR}/include")
tracelode_embed(record runtimes/node_heap.cjs runtimes/node_marks.cjs)
