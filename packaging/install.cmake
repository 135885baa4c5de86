# The probe, the self-test and the instrumentation library install themselves, in their folders.
set(data "${CMAKE_INSTALL_DATADIR}")
set(doc "${data}/doc/tracelode")

install(TARGETS tracelode)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION "${doc}")
install(DIRECTORY docs examples DESTINATION "${doc}")

# The notices of the libraries whose code is inside the program or beside it, as Debian has them.
set(built_in libcapstone-dev libcli11-dev libcpp-httplib-dev libfmt-dev libprotozero-dev
             libtomlplusplus-dev nlohmann-json3-dev rapidjson-dev robin-map-dev)
if(WIN32)
  list(APPEND built_in liblzma-dev libzstd-dev libz-mingw-w64-dev mingw-w64-common)
else()
  list(APPEND built_in libdeflate-dev llvm-19-dev)
endif()
foreach(package IN LISTS built_in)
  file(REAL_PATH "/usr/share/doc/${package}/copyright" notice)
  string(REGEX REPLACE "-dev$" "" name "${package}")
  install(FILES "${notice}" RENAME "${name}" DESTINATION "${doc}/licenses" OPTIONAL)
endforeach()

if(WIN32)
  install(FILES packaging/tracelode.ps1 DESTINATION "${data}/tracelode")
  return()
endif()

install(FILES "${PROJECT_BINARY_DIR}/tracelode.1.gz" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES packaging/tracelode.bash RENAME tracelode
        DESTINATION "${data}/bash-completion/completions")
install(FILES packaging/tracelode.fish DESTINATION "${data}/fish/vendor_completions.d")
# Debian's zsh looks in one folder under /usr, and in another under every other prefix.
install(CODE "
  set(folder site-functions)
  if(CMAKE_INSTALL_PREFIX MATCHES \"(^|/)usr$\")
    set(folder vendor-completions)
  endif()
  file(INSTALL \"${PROJECT_SOURCE_DIR}/packaging/tracelode.zsh\" RENAME _tracelode
       DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${data}/zsh/\${folder}\")")

# These two change their soname with each release, so the tarball brings its own.
set_target_properties(tracelode PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/tracelode")
foreach(library IN ITEMS "${FMT_LIBRARY}" ${HTTPLIB_LINK_LIBRARIES})
  if(library MATCHES "lib(fmt|cpp-httplib)\\.so$")
    file(REAL_PATH "${library}" real)
    execute_process(COMMAND "${CMAKE_OBJDUMP}" -p "${real}" OUTPUT_VARIABLE headers)
    string(REGEX MATCH "SONAME +([^\n]+)" soname "${headers}")
    install(FILES "${real}" RENAME "${CMAKE_MATCH_1}" DESTINATION lib/tracelode
            COMPONENT bundled EXCLUDE_FROM_ALL)
  endif()
endforeach()
