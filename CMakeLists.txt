cmake_minimum_required(VERSION 3.19)
project(relicfs VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Mount classic games' archives as folders")

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(RELICFS_TESTS "Build the tests (needs Criterion)" OFF)
option(RELICFS_WERROR "Treat warnings as errors" OFF)
set(RELICFS_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LIBS REQUIRED IMPORTED_TARGET libpng zlib imagequant jansson libxxhash
                  libutf8proc)
pkg_check_modules(FUSE REQUIRED IMPORTED_TARGET fuse3>=3.12)
pkg_check_modules(ISAL IMPORTED_TARGET libisal)
find_library(CSV_LIBRARY csv REQUIRED)
option(RELICFS_ISAL "Deflate with ISA-L instead of zlib" ${ISAL_FOUND})

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 RELICFS_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -Wvla $<$<BOOL:${RELICFS_WERROR}>:-Werror>)
if(RELICFS_SANITIZE)
  add_compile_options(-fsanitize=${RELICFS_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  # The tests start the program thousands of times, which takes longer with shared runtimes.
  add_link_options(-fsanitize=${RELICFS_SANITIZE}
                   "$<$<C_COMPILER_ID:GNU>:-static-libasan;-static-libubsan>")
endif()
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})

# Everything but the FUSE layer and the command line, so that tests reach it without a mount.
file(GLOB_RECURSE format_sources CONFIGURE_DEPENDS cache/*.c formats/*.c)
file(GLOB_RECURSE tree_sources CONFIGURE_DEPENDS fs/*.c)
list(FILTER tree_sources EXCLUDE REGEX "/fs/(fuse|cli)/[^/]*$")
file(GLOB program_sources CONFIGURE_DEPENDS fs/fuse/*.c fs/cli/*.c)
add_library(relic STATIC ${format_sources} ${tree_sources})
target_link_libraries(relic PUBLIC PkgConfig::LIBS ${CSV_LIBRARY} Threads::Threads m)

# These see only ISO C and POSIX.1-2008, so that any other call fails to compile.
set(portable_sources ${format_sources} ${tree_sources} ${program_sources})
list(FILTER portable_sources EXCLUDE REGEX "/fs/(system|fuse)/[^/]*$")
set_property(SOURCE ${portable_sources} APPEND PROPERTY COMPILE_OPTIONS
             -U_GNU_SOURCE -D_XOPEN_SOURCE=700 -Werror=implicit-function-declaration)
set_property(SOURCE cache/memory.c APPEND PROPERTY COMPILE_DEFINITIONS _DEFAULT_SOURCE)

if(RELICFS_ISAL)
  set_source_files_properties(formats/picture/deflate.c PROPERTIES COMPILE_DEFINITIONS RELICFS_ISAL)
  target_link_libraries(relic PUBLIC PkgConfig::ISAL)
endif()

add_executable(relicfs ${program_sources})
target_compile_definitions(relicfs PRIVATE FUSE_USE_VERSION=312)
target_link_libraries(relicfs PRIVATE relic PkgConfig::FUSE)

add_subdirectory(tests)
add_subdirectory(scripts/install)
add_subdirectory(scripts/benchmark)
