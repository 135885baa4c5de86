# The tests run the same targets, on seeded changes and on the inputs in regressions/.
add_library(tracelode_fuzz_targets STATIC
  mutations.cc
  recorder_seeds.cc
  recorder_targets.cc
  runtime_targets.cc
  seeds.cc
  ../tests/support/foreign_files.cc
  symbol_targets.cc
  targets.cc
  text_targets.cc
  trace_properties.cc
  trace_targets.cc)
target_include_directories(tracelode_fuzz_targets PUBLIC "${PROJECT_BINARY_DIR}/layers/fuzz")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/layers/fuzz")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/layers/fuzz/fuzz" SYMBOLIC)
target_link_libraries(tracelode_fuzz_targets PUBLIC tracelode_trace PRIVATE
  json_library tracelode_report tracelode_speedometer tracelode_test_builders tracelode_viewer)
target_compile_definitions(tracelode_fuzz_targets PRIVATE
  TRACELODE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_target_properties(tracelode_fuzz_targets PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
# Only the product's coverage should guide the fuzzer, and this is quicker to compile.
if(TRACELODE_FUZZ)
  foreach(helper IN ITEMS tracelode_fuzz_targets tracelode_test_builders)
    target_compile_options(${helper} PRIVATE -fno-sanitize=fuzzer-no-link,undefined
                                            -Wno-unused-command-line-argument)
  endforeach()
  add_executable(tracelode_fuzz fuzz_main.cc)
  target_link_libraries(tracelode_fuzz PRIVATE tracelode_fuzz_targets)
  target_link_options(tracelode_fuzz PRIVATE -fsanitize=fuzzer -fuse-ld=lld-14)
else()
  target_compile_options(tracelode_fuzz_targets PRIVATE -O0)
endif()
