# What the benchmarks use too. It depends on nothing in src/.
add_library(tracelode_test_builders STATIC
  support/byte_writer.cc
  support/etl/etl_writer.cc
  support/etl/scenario.cc
  support/etl/scenario_kernel.cc
  support/etl/scenario_line.cc
  support/etl/scenario_providers.cc
  support/etl/system_scenario.cc
  support/etl/xpress_compressor.cc
  support/heap_snapshot.cc
  support/programs/background_program.cc
  support/programs/http_server.cc
  support/programs/running_viewer.cc
  support/programs/subprocess.cc
  support/record/browsers.cc
  support/sample_files.cc
  support/symbols/generated_program.cc
  support/symbols/llvm_symbolizer.cc)
target_include_directories(tracelode_test_builders PUBLIC .)
target_link_libraries(tracelode_test_builders PUBLIC fmt PRIVATE PkgConfig::HTTPLIB)

add_executable(make_etl support/etl/make_etl.cc)
target_link_libraries(make_etl PRIVATE tracelode_test_builders)

add_subdirectory(record/programs)

add_executable(tracelode_tests
  analysis/memory/vm_model_test.cc
  analysis/metrics/wall_test.cc
  analysis/objects/objects_test.cc
  analysis/select/selection_test.cc
  analysis/stacks/call_tree_test.cc
  analysis/transform/compact_test.cc
  annotate/assembly_test.cc
  annotate/source_test.cc
  base/containers_test.cc
  base/inputs_test.cc
  base/text_test.cc
  cli/command_line_test.cc
  cli/complaints_test.cc
  cli/limits_test.cc
  cli/program_test.cc
  cli/user_files_test.cc
  compare/diff_test.cc
  compare/statistics_test.cc
  export/folded_test.cc
  export/formats_test.cc
  export/scrub_test.cc
  formats/etl/corpus_baseline_test.cc
  formats/etl/corpus_test.cc
  formats/etl/damage_test.cc
  formats/etl/file_test.cc
  formats/etl/heap_test.cc
  formats/etl/jit_test.cc
  formats/etl/marker_test.cc
  formats/etl/process_test.cc
  formats/etl/stack_test.cc
  formats/etl/system_events_test.cc
  formats/etl/unnamed_frames_test.cc
  formats/etl/vm_test.cc
  formats/etl/wait_test.cc
  formats/foreign_corpus_test.cc
  formats/gecko/gecko_test.cc
  formats/gecko/processed_test.cc
  formats/jitdump/jitdump_test.cc
  formats/perf/chains_test.cc
  formats/perf/cpu_ledger_test.cc
  formats/perf/event_queue_test.cc
  formats/perf/periods_test.cc
  formats/perfetto/file_test.cc
  formats/perfetto/packet_test.cc
  formats/read_back_test.cc
  formats/snapshots_test.cc
  formats/summed_formats_test.cc
  formats/tlode/damage_test.cc
  formats/tlode/memory_test.cc
  formats/tlode/round_trip_test.cc
  formats/trace_events/json_trace_test.cc
  formats/v8/cpuprofile_test.cc
  fuzz/targets_test.cc
  labels/inferred_samples_test.cc
  labels/labels_test.cc
  labels/slices_test.cc
  record/linux/perfetto_service_test.cc
  record/linux/recording_loop_test.cc
  record/packages/confinement_test.cc
  record/windows/etw_files_test.cc
  record/windows/etw_sessions_test.cc
  relay/devtools_relay_test.cc
  report/report_test.cc
  speedometer/archive_test.cc
  support/etl/corpus.cc
  support/etl/stack_scenario.cc
  support/harness.cc
  support/record/recorded.cc
  support/record/wine.cc
  support/symbols/msf_editor.cc
  support/symbols/sample_library.cc
  symbols/breakpad_test.cc
  symbols/debuginfod_test.cc
  symbols/demangle_test.cc
  symbols/elf_test.cc
  symbols/kernel_test.cc
  symbols/local_search_test.cc
  symbols/namesakes_test.cc
  symbols/pdb_test.cc
  symbols/server_test.cc
  symbols/source_map_test.cc
  tables/sql_test.cc
  trace/code/code_index_test.cc
  trace/code/jit_name_test.cc
  trace/code/live_code_resolver_test.cc
  trace/code/script_positions_test.cc
  trace/model/schema_test.cc
  unwind/agreement_test.cc
  viewer/answers_test.cc
  viewer/chart_test.cc
  viewer/server_test.cc)
# These spend their time in other programs.
if(TRACELODE_SYSTEM_TESTS)
  target_sources(tracelode_tests PRIVATE
    annotate/recorded_test.cc
    docs/commands_test.cc
    formats/perf/perf_data_test.cc
    install/install_test.cc
    instrument/etw_test.cc
    instrument/linux_test.cc
    instrument/package_test.cc
    record/linux/allocators_test.cc
    record/linux/container_test.cc
    record/linux/control_test.cc
    record/linux/cpu_time_test.cc
    record/linux/faults_test.cc
    record/linux/gate_test.cc
    record/linux/heap_test.cc
    record/linux/leaks_test.cc
    record/linux/limits_test.cc
    record/linux/names_test.cc
    record/linux/output_test.cc
    record/linux/problems_test.cc
    record/linux/stacks_test.cc
    record/linux/vm_test.cc
    record/linux/waits_test.cc
    record/packages/package_test.cc
    record/runtimes/browser_test.cc
    record/runtimes/driven_browser_test.cc
    record/runtimes/engine_events_test.cc
    record/runtimes/node_attach_test.cc
    record/runtimes/node_harm_test.cc
    record/runtimes/node_test.cc
    record/runtimes/heap_graph_test.cc
    record/runtimes/other_runtimes_test.cc
    record/runtimes/runtime_heap_test.cc
    record/windows/wine_node_test.cc
    record/windows/wine_test.cc
    speedometer/speedometer_test.cc
    symbols/llvm_agreement_test.cc)
  add_dependencies(tracelode_tests recorded_programs)
endif()
target_link_libraries(tracelode_tests PRIVATE
  tracelode_cli tracelode_fuzz_targets tracelode_large_trace GTest::gmock_main
  nlohmann_json::nlohmann_json PkgConfig::HTTPLIB)
target_compile_definitions(tracelode_tests PRIVATE
  TRACELODE_BUILD_DIR="${PROJECT_BINARY_DIR}"
  TRACELODE_PROGRAM="$<TARGET_FILE:tracelode>"
  TRACELODE_RECORDED_PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}/record/programs"
  TRACELODE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(tracelode_tests tracelode)
# The product's speed matters here, not the tests'. Their compile time does.
target_compile_options(tracelode_tests PRIVATE -O0)
# As one unit they would leave the other cores idle. clang-tidy's time goes to the headers, though.
if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  set_target_properties(tracelode_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 24)
endif()

include(GoogleTest)
set(slow_tests TlodeDamage.EveryCut*)
gtest_discover_tests(tracelode_tests TEST_FILTER "-Long*:Record*:Wine*:${slow_tests}"
                     PROPERTIES TIMEOUT 300)
gtest_discover_tests(tracelode_tests TEST_FILTER "Long*:${slow_tests}-LongRecord*"
                     PROPERTIES LABELS long TIMEOUT 1800)
# Recordings by one user share a limit on locked memory.
string(JOIN ":" slow_recordings RecordSpeedometer.ACrash* RecordSpeedometer.GeckosStacks*
       RecordChromiumTrace.* RecordFirefoxHeap.* RecordByChromium.*)
gtest_discover_tests(tracelode_tests TEST_FILTER "Record*-${slow_recordings}"
                     PROPERTIES RUN_SERIAL ON TIMEOUT 300)
gtest_discover_tests(tracelode_tests TEST_FILTER "LongRecord*:${slow_recordings}"
                     PROPERTIES LABELS long RUN_SERIAL ON TIMEOUT 600)
# In one process, which makes one Wine prefix.
add_test(NAME Wine COMMAND tracelode_tests --gtest_filter=Wine*)
set_tests_properties(Wine PROPERTIES LABELS wine RUN_SERIAL ON TIMEOUT 900)
# It takes most of the time of compiling a test.
target_precompile_headers(tracelode_tests PRIVATE <gmock/gmock.h> <nlohmann/json.hpp>)

# These drive browsers and other programs' readers. Each file records Node.
find_program(NODE_PROGRAM node REQUIRED)
function(tracelode_script_test name file)
  add_test(NAME ${name} COMMAND "${NODE_PROGRAM}" "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
  set_tests_properties(${name} PROPERTIES LABELS script RUN_SERIAL ON TIMEOUT 600
                       ENVIRONMENT "TRACELODE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
endfunction()
tracelode_script_test(RecordScript.ExportConsumers export/consumers.test.mjs)
tracelode_script_test(RecordScript.ViewerPage viewer/page.test.mjs)
tracelode_script_test(RecordScript.ViewerGestures viewer/gestures.test.mjs)
tracelode_script_test(RecordScript.BrowserTraces formats/trace_events/browser_traces.test.mjs)
tracelode_script_test(RecordScript.DuckDb tables/duckdb.test.mjs)
tracelode_script_test(LongScript.Spark tables/spark.test.mjs)
set_property(TEST LongScript.Spark APPEND PROPERTY LABELS long)
