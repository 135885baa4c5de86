set(common_sources
  earlier_trace.cc
  runtimes/chromium/chromium.cc
  runtimes/chromium/chromium_etw.cc
  runtimes/chromium/chromium_js_heap.cc
  runtimes/chromium/chromium_page.cc
  runtimes/chromium/devtools_pipe.cc
  runtimes/firefox/firefox.cc
  runtimes/launch.cc
  runtimes/node/node.cc
  runtimes/node/node_etw.cc
  runtimes/node/node_heaps.cc
  runtimes/runtime.cc
  self_test.cc
  trace_tail.cc
  url_filters.cc
  windows/etw/command_line.cc
  windows/etw/conversion.cc
  windows/etw/etw_api.cc
  windows/etw/journal.cc
  windows/etw/missing_sources.cc
  windows/etw/plan.cc
  windows/etw/printed_plan.cc
  windows/etw/runtime_files.cc
  windows/etw/sessions.cc
  windows/task/foreign_tasks.cc
  windows/task/task_protocol.cc)
add_subdirectory(self_test)

if(WIN32)
  tracelode_layer(record USES analysis formats symbols SOURCES ${common_sources}
    runtimes/chromium/chromium_windows.cc
    runtimes/firefox/firefox_windows.cc
    runtimes/node/node_windows.cc
    windows/doctor_windows.cc
    windows/recorder_windows.cc
    windows/task/task_pipe_windows.cc
    windows/task/task_windows.cc
    windows/win32/browser_pipe_windows.cc
    windows/win32/child_windows.cc
    windows/win32/etw_calls_windows.cc
    windows/win32/machine_windows.cc
    windows/win32/registry_windows.cc
    windows/win32/scratch_windows.cc
    windows/win32/security_windows.cc)
  target_link_libraries(tracelode_record PRIVATE bcrypt json_library taskschd tdh)
  # Windows' macros stay out of the common files.
  list(LENGTH common_sources common_count)
  set_target_properties(tracelode_record PROPERTIES UNITY_BUILD_BATCH_SIZE ${common_count})
  foreach(script IN ITEMS heap marks windows)
    set(copy "${PROJECT_BINARY_DIR}/lib/tracelode/${script}.cjs")
    configure_file(runtimes/node/node_${script}.cjs "${copy}" COPYONLY)
    install(FILES "${copy}" DESTINATION lib/tracelode)
  endforeach()
  return()
endif()

tracelode_layer(record USES analysis formats probe_ring relay symbols SOURCES ${common_sources}
  linux/doctor.cc
  linux/instrument/instrumented_process.cc
  linux/instrument/library_channel.cc
  linux/instrument/library_service.cc
  linux/kernel/perf_events.cc
  linux/kernel/perf_open.cc
  linux/kernel/permissions.cc
  linux/kernel/ring_buffer.cc
  linux/kernel/tracepoints.cc
  linux/launch/account.cc
  linux/launch/browser_pipe.cc
  linux/launch/command_setup.cc
  linux/launch/confinement.cc
  linux/launch/farewell.cc
  linux/launch/kill_notices.cc
  linux/launch/launch_service.cc
  linux/launch/own_process.cc
  linux/launch/scratch_folder.cc
  linux/launch/target.cc
  linux/launch/trial_run.cc
  linux/loop/cpu_stacks.cc
  linux/loop/graph_source.cc
  linux/loop/inner_ids.cc
  linux/loop/kernel_source.cc
  linux/loop/live_code.cc
  linux/loop/live_recording.cc
  linux/loop/memory_source.cc
  linux/loop/process_source.cc
  linux/loop/recording_loop.cc
  linux/loop/runtime_files.cc
  linux/loop/stop_signals.cc
  linux/loop/temporary_files.cc
  linux/machine.cc
  linux/no_scheduled_task.cc
  linux/output/file_sink.cc
  linux/output/keep_last_buffer.cc
  linux/output/keep_last_sink.cc
  linux/output/trace_file.cc
  linux/perfetto/perfetto_producer.cc
  linux/perfetto/perfetto_service.cc
  linux/perfetto/producer_heaps.cc
  linux/perfetto/producer_pages.cc
  linux/perfetto/shim_entries.cc
  linux/probe/call_probe.cc
  linux/probe/call_ring_reader.cc
  linux/probe/probe_ring.cc
  linux/probe/probe_service.cc
  linux/probe/probe_stacks.cc
  linux/probe/probed_process.cc
  linux/probe/ring_inbox.cc
  linux/proc/attach.cc
  linux/proc/memory_access.cc
  linux/proc/memory_poller.cc
  linux/proc/proc_files.cc
  linux/proc/proc_parsers.cc
  linux/proc/region_checker.cc
  linux/proc/stray_processes.cc
  linux/proc/wait_inspector.cc
  linux/recorder.cc
  runtimes/bun/bun.cc
  runtimes/chromium/chromium_graphs.cc
  runtimes/chromium/chromium_linux.cc
  runtimes/chromium/devtools_heaps.cc
  runtimes/chromium/mark_stops.cc
  runtimes/chromium/navigation_gate.cc
  runtimes/chromium/wanted_marks.cc
  runtimes/deno/deno.cc
  runtimes/firefox/firefox_linux.cc
  runtimes/java/hotspot_tables.cc
  runtimes/java/java.cc
  runtimes/java/java_frames.cc
  runtimes/java/java_methods.cc
  runtimes/node/attach/running_nodes.cc
  runtimes/node/attach/v8_code.cc
  runtimes/node/attach/v8_frames.cc
  runtimes/node/attach/v8_functions.cc
  runtimes/node/attach/v8_heap.cc
  runtimes/node/attach/v8_layout.cc
  runtimes/node/node_events.cc
  runtimes/node/node_files.cc
  runtimes/node/node_graphs.cc
  runtimes/node/node_linux.cc
  runtimes/python/python.cc)
target_link_libraries(tracelode_record PRIVATE json_library)
target_include_directories(tracelode_record PRIVATE "${PROJECT_SOURCE_DIR}/include")
tracelode_embed(record runtimes/chromium/stop_at_marks.js runtimes/node/node_graph.cjs
  runtimes/node/node_heap.cjs runtimes/node/node_marks.cjs runtimes/python/sitecustomize.py)
