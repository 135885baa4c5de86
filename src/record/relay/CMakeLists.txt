# What shares Chromium's DevTools pipe between a test driver and the recorder.
add_executable(tracelode_relay devtools_relay.cc relay_main.cc)
target_link_libraries(tracelode_relay PRIVATE tracelode_base json_library)
target_include_directories(tracelode_relay PRIVATE "${PROJECT_BINARY_DIR}/layers/record")
set_target_properties(tracelode_relay PROPERTIES
  OUTPUT_NAME tracelode-relay
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/tracelode")
install(TARGETS tracelode_relay RUNTIME DESTINATION lib/tracelode)
