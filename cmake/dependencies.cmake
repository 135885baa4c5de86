find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

# Defines the target `name` for a header-only library that owns `entry`, a file or folder of the
# build machine's include path. Only that entry is exposed, because the build machine's C headers
# would break a cross build.
function(tracelode_header_library name entry)
  find_path(${name}_PARENT "${entry}" PATHS /usr/local/include /usr/include
            NO_SYSTEM_ENVIRONMENT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  set(exposed "${PROJECT_BINARY_DIR}/third_party/${name}")
  file(MAKE_DIRECTORY "${exposed}")
  file(CREATE_LINK "${${name}_PARENT}/${entry}" "${exposed}/${entry}" SYMBOLIC)
  add_library(${name} INTERFACE)
  target_include_directories(${name} SYSTEM INTERFACE "${exposed}")
endfunction()

tracelode_header_library(cli11 CLI)
tracelode_header_library(fmt fmt)
tracelode_header_library(json_library nlohmann)
tracelode_header_library(protozero protozero)
tracelode_header_library(rapidjson rapidjson)
tracelode_header_library(robin_map tsl)
tracelode_header_library(toml_library toml++)

# Debian has no fmt library for mingw-w64. As a header alone, each layer would compile it again.
if(WIN32)
  add_library(fmt_compiled STATIC "${CMAKE_CURRENT_LIST_DIR}/fmt_library.cc")
  target_include_directories(fmt_compiled SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/third_party/fmt")
  target_link_libraries(fmt INTERFACE fmt_compiled)
else()
  find_library(FMT_LIBRARY fmt REQUIRED)
  target_link_libraries(fmt INTERFACE "${FMT_LIBRARY}")
endif()

# What each system does with a library of its own. Files named *_posix.cc or *_windows.cc use them.
add_library(cabinet_library INTERFACE)
add_library(demangle_library INTERFACE)
add_library(desktop_library INTERFACE)
add_library(digest_library INTERFACE)
add_library(dwarf_library INTERFACE)
add_library(http_library INTERFACE)
add_library(http_server_library INTERFACE)
add_library(xz_library INTERFACE)
add_library(zstd_library INTERFACE)
if(WIN32)
  set(TRACELODE_PLATFORM windows)
  target_link_libraries(cabinet_library INTERFACE cabinet)
  target_link_libraries(demangle_library INTERFACE dbghelp)
  target_link_libraries(desktop_library INTERFACE shell32 ws2_32)
  target_link_libraries(digest_library INTERFACE bcrypt)
  target_link_libraries(http_library INTERFACE winhttp)

  # Debian builds cpp-httplib for Linux only. ./dev unpacks its source package here.
  find_path(HTTPLIB_SOURCE httplib.h PATHS "${PROJECT_SOURCE_DIR}/build/sources/cpp-httplib"
            NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  target_include_directories(http_server_library SYSTEM INTERFACE "${HTTPLIB_SOURCE}")
  target_link_libraries(http_server_library INTERFACE ws2_32)

  # The same for SQLite, whose amalgamation ./dev makes.
  enable_language(C RC)
  set(sqlite_source "${PROJECT_SOURCE_DIR}/build/sources/sqlite3")
  add_library(sqlite_library STATIC "${sqlite_source}/sqlite3.c")
  target_compile_options(sqlite_library PRIVATE -w -O1)
  target_compile_definitions(sqlite_library PRIVATE SQLITE_ENABLE_MATH_FUNCTIONS
                             SQLITE_OMIT_LOAD_EXTENSION)
  target_include_directories(sqlite_library SYSTEM INTERFACE "${sqlite_source}")

  # And for Capstone, with the processors that Tracelode knows.
  set(capstone_source "${PROJECT_SOURCE_DIR}/build/sources/capstone")
  file(GLOB capstone_files "${capstone_source}/*.c" "${capstone_source}/arch/X86/*.c"
       "${capstone_source}/arch/AArch64/*.c")
  add_library(capstone_library STATIC ${capstone_files})
  set_target_properties(capstone_library PROPERTIES UNITY_BUILD OFF)
  target_compile_options(capstone_library PRIVATE -w -O0)
  target_compile_definitions(capstone_library PRIVATE CAPSTONE_HAS_X86 CAPSTONE_HAS_ARM64
                             CAPSTONE_USE_SYS_DYN_MEM)
  target_include_directories(capstone_library SYSTEM PUBLIC "${capstone_source}/include")

  # And for the decoders of Zstandard and xz.
  set(zstd_source "${PROJECT_SOURCE_DIR}/build/sources/libzstd/lib")
  file(GLOB zstd_files "${zstd_source}/common/*.c" "${zstd_source}/decompress/*.c")
  add_library(zstd_decoder STATIC ${zstd_files})
  target_compile_definitions(zstd_decoder PRIVATE ZSTD_DISABLE_ASM DYNAMIC_BMI2=0)
  target_include_directories(zstd_decoder SYSTEM INTERFACE "${zstd_source}")
  target_link_libraries(zstd_library INTERFACE zstd_decoder)

  set(xz_source "${PROJECT_SOURCE_DIR}/build/sources/xz-utils/src")
  set(xz_files check/check check/crc32_fast check/crc32_table check/crc64_fast check/crc64_table
      check/sha256 common/block_decoder common/block_header_decoder common/block_util common/common
      common/filter_common common/filter_decoder common/filter_flags_decoder common/index_hash
      common/stream_decoder common/stream_flags_common common/stream_flags_decoder
      common/vli_decoder common/vli_size lz/lz_decoder lzma/lzma2_decoder lzma/lzma_decoder)
  list(TRANSFORM xz_files REPLACE ".+" "${xz_source}/liblzma/\\0.c")
  set(xz_folders check common delta lz lzma rangecoder simple ../common)
  list(TRANSFORM xz_folders PREPEND "${xz_source}/liblzma/")
  add_library(xz_decoder STATIC ${xz_files})
  target_compile_definitions(xz_decoder PUBLIC LZMA_API_STATIC PRIVATE HAVE_CHECK_CRC32
                             HAVE_CHECK_CRC64 HAVE_CHECK_SHA256 HAVE_DECODER_LZMA2 HAVE_INTTYPES_H
                             HAVE_STDBOOL_H HAVE_STDINT_H NDEBUG)
  target_include_directories(xz_decoder SYSTEM PUBLIC "${xz_source}/liblzma/api"
                             PRIVATE ${xz_folders})
  target_link_libraries(xz_library INTERFACE xz_decoder)
  set_target_properties(xz_decoder zstd_decoder PROPERTIES UNITY_BUILD OFF)
  target_compile_options(xz_decoder PRIVATE -w -O1)
  target_compile_options(zstd_decoder PRIVATE -w -O1)
else()
  set(TRACELODE_PLATFORM posix)
  find_library(MSPACK_LIBRARY mspack REQUIRED)
  target_link_libraries(cabinet_library INTERFACE "${MSPACK_LIBRARY}")

  find_library(DW_LIBRARY dw REQUIRED)
  find_library(ELF_LIBRARY elf REQUIRED)
  find_library(ZSTD_LIBRARY zstd REQUIRED)
  target_link_libraries(zstd_library INTERFACE "${ZSTD_LIBRARY}")
  find_library(DEFLATE_LIBRARY NAMES libdeflate.a deflate REQUIRED)
  target_link_libraries(dwarf_library INTERFACE "${DW_LIBRARY}" "${ELF_LIBRARY}" "${ZSTD_LIBRARY}"
                        "${DEFLATE_LIBRARY}")

  find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
  target_link_libraries(digest_library INTERFACE OpenSSL::Crypto)

  find_library(CAPSTONE_LIBRARY NAMES libcapstone.a capstone REQUIRED)
  add_library(capstone_library INTERFACE)
  target_link_libraries(capstone_library INTERFACE "${CAPSTONE_LIBRARY}")

  find_package(LibLZMA REQUIRED)
  target_link_libraries(xz_library INTERFACE LibLZMA::LibLZMA)

  find_package(SQLite3 REQUIRED)
  add_library(sqlite_library ALIAS SQLite::SQLite3)

  find_package(CURL REQUIRED)
  target_link_libraries(http_library INTERFACE CURL::libcurl)

  find_package(PkgConfig REQUIRED)
  pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
  target_link_libraries(http_server_library INTERFACE PkgConfig::HTTPLIB)

  # From LLVM 17 or later. This one small library needs none of the others.
  find_library(LLVM_DEMANGLE_LIBRARY libLLVMDemangle.a HINTS /usr/lib/llvm-19/lib REQUIRED)
  cmake_path(GET LLVM_DEMANGLE_LIBRARY PARENT_PATH llvm_libraries)
  find_path(LLVM_DEMANGLE_INCLUDE llvm/Demangle/Demangle.h HINTS "${llvm_libraries}/../include"
            REQUIRED)
  target_include_directories(demangle_library SYSTEM INTERFACE "${LLVM_DEMANGLE_INCLUDE}")
  target_link_libraries(demangle_library INTERFACE "${LLVM_DEMANGLE_LIBRARY}")
endif()
