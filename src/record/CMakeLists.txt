set(common_sources
  etw/conversion.cc
  etw/etw_api.cc
  etw/foreign_tasks.cc
  etw/journal.cc
  etw/missing_sources.cc
  etw/node_flags.cc
  etw/plan.cc
  etw/printed_plan.cc
  etw/runtime_files.cc
  etw/runtime_flags.cc
  etw/sessions.cc
  etw/task_protocol.cc
  earlier_trace.cc
  last_seconds.cc
  runtimes/chromium.cc
  runtimes/chromium_js_heap.cc
  runtimes/chromium_page.cc
  runtimes/devtools_pipe.cc
  runtimes/firefox.cc
  runtimes/launch.cc
  runtimes/node_heaps.cc
  self_test.cc)
add_subdirectory(self_test)

if(WIN32)
  tracelode_layer(record USES analysis formats symbols SOURCES ${common_sources}
    windows/browser_pipe_windows.cc
    windows/child_windows.cc
    windows/doctor_windows.cc
    windows/etw_calls_windows.cc
    windows/machine_windows.cc
    windows/recorder_windows.cc
    windows/registry_windows.cc
    windows/runtime_heaps_windows.cc
    windows/scratch_windows.cc
    windows/security_windows.cc
    windows/task_pipe_windows.cc
    windows/task_windows.cc)
  target_link_libraries(tracelode_record PRIVATE bcrypt json_library taskschd tdh)
  # Windows' macros stay out of the common files.
  list(LENGTH common_sources common_count)
  set_target_properties(tracelode_record PROPERTIES UNITY_BUILD_BATCH_SIZE ${common_count})
  foreach(script IN ITEMS heap marks windows)
    set(copy "${PROJECT_BINARY_DIR}/lib/tracelode/${script}.cjs")
    configure_file(runtimes/node_${script}.cjs "${copy}" COPYONLY)
    install(FILES "${copy}" DESTINATION lib/tracelode)
  endforeach()
  return()
endif()

tracelode_layer(record USES analysis formats probe_ring symbols SOURCES ${common_sources}
  linux/account.cc
  linux/attach.cc
  linux/browser_pipe.cc
  linux/call_probe.cc
  linux/call_ring_reader.cc
  linux/cpu_stacks.cc
  linux/doctor.cc
  linux/gecko_request.cc
  linux/instrumented_process.cc
  linux/library_channel.cc
  linux/library_service.cc
  linux/live_code.cc
  linux/live_memory.cc
  linux/live_recording.cc
  linux/machine.cc
  linux/memory_poller.cc
  linux/node_tasks.cc
  linux/own_process.cc
  linux/perf_events.cc
  linux/perf_open.cc
  linux/perfetto_producer.cc
  linux/perfetto_service.cc
  linux/permissions.cc
  linux/probe_ring.cc
  linux/probe_service.cc
  linux/probe_stacks.cc
  linux/probed_process.cc
  linux/proc_files.cc
  linux/proc_texts.cc
  linux/producer_heaps.cc
  linux/producer_pages.cc
  linux/recent_events.cc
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
  runtimes/node.cc)
target_link_libraries(tracelode_record PRIVATE json_library)
target_include_directories(tracelode_record PRIVATE "${PROJECT_SOURCE_DIR}/include")
tracelode_embed(record runtimes/node_heap.cjs runtimes/node_marks.cjs)
