if(WIN32)
  tracelode_layer(record USES symbols SOURCES windows/recorder_windows.cc)
  return()
endif()

tracelode_layer(record USES gecko perf perfetto symbols tlode SOURCES
  linux/account.cc
  linux/attach.cc
  linux/doctor.cc
  linux/live_code.cc
  linux/live_recording.cc
  linux/own_process.cc
  linux/perf_events.cc
  linux/perfetto_producer.cc
  linux/perfetto_service.cc
  linux/proc_files.cc
  linux/recorder.cc
  linux/ring_buffer.cc
  linux/runtime_files.cc
  linux/scratch_folder.cc
  linux/stop_signals.cc
  linux/target.cc
  linux/trace_file.cc
  linux/wait_inspector.cc
  runtimes/chromium.cc
  runtimes/chromium_page.cc
  runtimes/firefox.cc
  runtimes/launch.cc
  runtimes/node.cc)
target_link_libraries(tracelode_record PRIVATE json_library)

# The script that Node preloads is built into the program.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS runtimes/node_marks.cjs)
file(READ runtimes/node_marks.cjs node_marks)
file(CONFIGURE OUTPUT embedded/node_marks.inc CONTENT [[R"script(@node_marks@)script"]] @ONLY)
target_include_directories(tracelode_record PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/embedded")
