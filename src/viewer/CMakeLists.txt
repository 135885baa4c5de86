tracelode_layer(viewer USES export report serve SOURCES
  activity_tracks.cc
  comparison_server.cc
  first_state.cc
  flame_chart.cc
  function_history.cc
  function_view.cc
  marker_answers.cc
  memory_answers.cc
  object_answers.cc
  overview.cc
  page_files.cc
  page_server.cc
  query.cc
  relevant_problems.cc
  space_answers.cc
  stack_answers.cc
  trace_server.cc)

# The page's library is installed in the build folder, so that building leaves the sources alone.
find_program(NPM_PROGRAM npm REQUIRED NO_CMAKE_FIND_ROOT_PATH)
find_program(ESBUILD_PROGRAM esbuild REQUIRED NO_CMAKE_FIND_ROOT_PATH)
set(web "${PROJECT_SOURCE_DIR}/web")
set(page "${CMAKE_CURRENT_BINARY_DIR}/page")
set(manifests "${PROJECT_SOURCE_DIR}/package.json" "${PROJECT_SOURCE_DIR}/package-lock.json")
file(MAKE_DIRECTORY "${page}")
add_custom_command(
  OUTPUT "${page}/node_modules/.package-lock.json"
  COMMAND "${CMAKE_COMMAND}" -E copy ${manifests} .
  COMMAND "${NPM_PROGRAM}" ci --omit=dev --ignore-scripts --no-audit --no-fund --prefer-offline
          --loglevel=error
  WORKING_DIRECTORY "${page}"
  DEPENDS ${manifests}
  COMMENT "Installing the viewer's npm packages"
  VERBATIM)

file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS "${web}/*.ts" "${web}/*.tsx" "${web}/*.css")
add_custom_command(
  OUTPUT "${page}/main.js" "${page}/main.css"
  COMMAND "${CMAKE_COMMAND}" -E env "NODE_PATH=${page}/node_modules"
          "${ESBUILD_PROGRAM}" "${web}/main.tsx" --bundle --minify --target=es2022 --log-level=warning
          "--outdir=${page}"
  DEPENDS ${web_sources} "${web}/tsconfig.json" "${page}/node_modules/.package-lock.json"
  COMMENT "Bundling the viewer's page"
  VERBATIM)
tracelode_embed(viewer "${web}/index.html" "${page}/main.js" "${page}/main.css")
set_source_files_properties(page_files.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS -Wno-overlength-strings)

install(FILES "${page}/node_modules/preact/LICENSE" RENAME preact
        DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/tracelode/licenses")
