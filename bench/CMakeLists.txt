add_library(tracelode_large_trace STATIC large_trace.cc)
target_include_directories(tracelode_large_trace PUBLIC .)
target_link_libraries(tracelode_large_trace PUBLIC tracelode_test_builders fmt)

add_executable(tracelode_bench
  bench_main.cc
  call_case.cc
  cpuprofile_case.cc
  devtools_trace_case.cc
  endurance_case.cc
  events_case.cc
  firefox_heap_case.cc
  heap_case.cc
  heap_graph_case.cc
  marker_case.cc
  measure.cc
  naming_case.cc
  recording_case.cc
  report_case.cc
  stack_quality.cc
  viewer_case.cc
  vm_case.cc
  workload_run.cc)
target_link_libraries(tracelode_bench PRIVATE
  tracelode_compare tracelode_formats tracelode_large_trace nlohmann_json::nlohmann_json)
target_compile_options(tracelode_bench PRIVATE -O1)
target_compile_definitions(tracelode_bench PRIVATE
  TRACELODE_PROGRAM="$<TARGET_FILE:tracelode>"
  TRACELODE_RECORDED_PROGRAMS="${PROJECT_BINARY_DIR}/tests/record/programs"
  TRACELODE_CALL_LOOP="$<TARGET_FILE:call_loop>"
  TRACELODE_MARKER_LOOP="$<TARGET_FILE:marker_loop>"
  TRACELODE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  TRACELODE_BENCH_FOLDER="${PROJECT_BINARY_DIR}/bench")
add_dependencies(tracelode_bench call_loop marker_loop recorded_programs)

add_executable(call_loop call_loop.cc)
add_executable(marker_loop marker_loop.cc)
target_link_libraries(marker_loop PRIVATE Tracelode::instrument)
