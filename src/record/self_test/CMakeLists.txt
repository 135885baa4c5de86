# What 'doctor --self-test' records. It is built the same way in every preset.
set(CMAKE_BUILD_TYPE "")
set(CMAKE_CXX_FLAGS "-O1 -g1 -fno-inline")

add_executable(tracelode_self_test workload.cc)
target_link_libraries(tracelode_self_test PRIVATE Tracelode::instrument $<$<BOOL:${WIN32}>:ntdll>)
# Exports name its functions in a stripped package, and on Windows without a PDB.
set_target_properties(tracelode_self_test PROPERTIES
  ENABLE_EXPORTS ON
  OUTPUT_NAME tracelode-self-test
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/tracelode")
install(TARGETS tracelode_self_test RUNTIME DESTINATION lib/tracelode
        ARCHIVE DESTINATION lib/tracelode EXCLUDE_FROM_ALL)
