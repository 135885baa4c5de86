# What shares Chromium's DevTools pipe between a test driver and the recorder.
tracelode_layer(relay USES base SOURCES devtools_relay.cc)
target_link_libraries(tracelode_relay PRIVATE json_library)

add_executable(tracelode_relay_program relay_main.cc)
target_link_libraries(tracelode_relay_program PRIVATE tracelode_relay)
set_target_properties(tracelode_relay_program PROPERTIES
  OUTPUT_NAME tracelode-relay
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/tracelode")
install(TARGETS tracelode_relay_program RUNTIME DESTINATION lib/tracelode)
