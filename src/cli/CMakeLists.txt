tracelode_layer(cli USES export loading record report speedometer viewer SOURCES
  address_space_command.cc
  annotate_command.cc
  command_line.cc
  completion.cc
  diff_command.cc
  doctor_command.cc
  export_command.cc
  exported_runs.cc
  info_command.cc
  man_page.cc
  object_output.cc
  objects_command.cc
  problem_line.cc
  record_command.cc
  report_command.cc
  run.cc
  speedometer_command.cc
  sql_command.cc
  symbol_arguments.cc
  symbolize_command.cc
  task_arguments.cc
  task_command.cc
  trace_arguments.cc
  values.cc
  view_command.cc
  viewer_arguments.cc)
target_link_libraries(tracelode_cli PRIVATE cli11)

# The tests link a second Windows program, against a mock of ETW.
add_library(tracelode_main INTERFACE)
target_sources(tracelode_main INTERFACE main_${TRACELODE_PLATFORM}.cc)
target_link_libraries(tracelode_main INTERFACE tracelode_cli)

add_executable(tracelode)
target_link_libraries(tracelode PRIVATE tracelode_main)
add_dependencies(tracelode tracelode_self_test)
if(WIN32)
  target_sources(tracelode_main INTERFACE tracelode.rc)
  target_link_options(tracelode_main INTERFACE -municode)
else()
  add_dependencies(tracelode tracelode_probe tracelode_relay_program tracelode_calls tracelode_calls_32
                   tracelode_node)
  add_custom_command(TARGET tracelode POST_BUILD
    COMMAND tracelode --man-page > tracelode.1
    COMMAND gzip -9 --no-name --force tracelode.1
    WORKING_DIRECTORY "${PROJECT_BINARY_DIR}"
    VERBATIM)
endif()
