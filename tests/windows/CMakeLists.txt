# What the tests run under Wine. Each program here is linked to the mock before Windows' libraries.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/mocked/bin")
set(CMAKE_CXX_FLAGS_RELEASE -O1)

add_library(mock_etw SHARED
  mock_controller_windows.cc
  mock_etw.def
  mock_providers_windows.cc
  ../support/byte_writer.cc
  ../support/etl/etl_writer.cc
  ../support/etl/xpress_compressor.cc)
target_include_directories(mock_etw PRIVATE ..)
target_link_options(mock_etw PRIVATE -static)
set_target_properties(mock_etw PROPERTIES UNITY_BUILD OFF)

add_executable(schtasks schtasks_windows.cc)

add_executable(node18 stand_in_node18_windows.cc)
set_target_properties(node18 PROPERTIES
  OUTPUT_NAME node
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/mocked/node18")

add_library(node_shim SHARED node_shim_windows.cc)
target_link_options(node_shim PRIVATE -static)
set_target_properties(node_shim PROPERTIES
  PREFIX ""
  OUTPUT_NAME winmm
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/mocked/node_shim")
foreach(script IN ITEMS heap marks windows)
  configure_file("${PROJECT_SOURCE_DIR}/src/record/runtimes/node/node_${script}.cjs"
                 "${PROJECT_BINARY_DIR}/mocked/lib/tracelode/${script}.cjs" COPYONLY)
endforeach()

# Whole, since it comes before the libraries that call it.
link_libraries(-Wl,--whole-archive mock_etw -Wl,--no-whole-archive)
add_subdirectory("${PROJECT_SOURCE_DIR}/examples" examples)

add_executable(firefox stand_in_browser_windows.cc)
target_link_libraries(firefox PRIVATE winhttp)

add_executable(msedge stand_in_edge_windows.cc ../support/byte_writer.cc)
target_include_directories(msedge PRIVATE ..)

add_executable(mocked_tracelode)
target_link_libraries(mocked_tracelode PRIVATE tracelode_main)
set_target_properties(mocked_tracelode PROPERTIES OUTPUT_NAME tracelode)

add_executable(mocked_self_test "${PROJECT_SOURCE_DIR}/src/record/self_test/workload.cc")
target_compile_options(mocked_self_test PRIVATE -fno-inline)
target_link_libraries(mocked_self_test PRIVATE Tracelode::instrument ntdll)
set_target_properties(mocked_self_test PROPERTIES
  OUTPUT_NAME tracelode-self-test
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/mocked/lib/tracelode")
