# Builds text files into a layer. For each NAME, `#include "NAME.inc"` is a string literal.
#
#   tracelode_embed(<layer> <file>...)
function(tracelode_embed layer)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/embedded")
  foreach(input IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH input)
    cmake_path(GET input FILENAME name)
    add_custom_command(
      OUTPUT "${folder}/${name}.inc"
      COMMAND "${CMAKE_COMMAND}" "-DINPUT=${input}" "-DOUTPUT=${folder}/${name}.inc"
              -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
      DEPENDS "${input}"
      VERBATIM)
    list(APPEND outputs "${folder}/${name}.inc")
  endforeach()
  add_custom_target(${layer}_embedded DEPENDS ${outputs})
  add_dependencies(tracelode_${layer} ${layer}_embedded)
  add_dependencies(embedded ${layer}_embedded)
  target_include_directories(tracelode_${layer} PRIVATE "${folder}")
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  file(READ "${INPUT}" text)
  file(WRITE "${OUTPUT}" "R\"embedded(${text})embedded\"")
else()
  # clang-tidy needs these files, and nothing else that is built.
  add_custom_target(embedded)
endif()
