# What the tests run under Wine. Each program here is linked to the mock before Windows' libraries.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/mocked")

add_library(mock_etw SHARED
  mock_providers_windows.cc
  ../support/byte_writer.cc
  ../support/etl_writer.cc
  ../support/xpress_compressor.cc)
target_include_directories(mock_etw PRIVATE ..)
target_compile_options(mock_etw PRIVATE -O1)
target_link_options(mock_etw PRIVATE -static)

link_libraries(mock_etw)
add_subdirectory("${PROJECT_SOURCE_DIR}/examples" examples)
