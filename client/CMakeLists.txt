# Builds libiprof as part of another project, through add_subdirectory or FetchContent, and
# defines iprof::iprof. It reads this folder, ../protocol and the version in ../Makefile.
cmake_minimum_required(VERSION 3.18)

get_filename_component(root "${CMAKE_CURRENT_SOURCE_DIR}" DIRECTORY)
file(STRINGS "${root}/Makefile" version REGEX "^VERSION := ")
file(STRINGS build.mk soversion REGEX "^SOVERSION := ")
string(REGEX REPLACE ".* " "" version "${version}")
string(REGEX REPLACE ".* " "" soversion "${soversion}")
project(iprof VERSION ${version} LANGUAGES C)

find_path(IPROF_MSGPACK_INCLUDE_DIR msgpack.h DOC "The folder that has msgpack-c's msgpack.h")
if(NOT IPROF_MSGPACK_INCLUDE_DIR)
  message(FATAL_ERROR "iprof needs the headers of msgpack-c (libmsgpack-dev on Debian). "
    "Install them, or set IPROF_MSGPACK_INCLUDE_DIR.")
endif()

# Instrumenting the client would recurse. These changes stay within this folder.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
foreach(flags CMAKE_C_FLAGS CMAKE_C_FLAGS_${build_type})
  string(REGEX REPLACE "-finstrument-function[^ ]*" "" ${flags} "${${flags}}")
endforeach()
get_directory_property(options COMPILE_OPTIONS)
string(REGEX REPLACE "-finstrument-function[^;>]*" "" options "${options}")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")

# The other folders are optional libraries.
set(patterns os base fold send host runtime record gl)
list(TRANSFORM patterns APPEND "/*.c")
file(GLOB client_sources CONFIGURE_DEPENDS ${patterns})
file(GLOB protocol_sources CONFIGURE_DEPENDS "${root}/protocol/*.c")
add_library(iprof-client OBJECT ${client_sources})
add_library(iprof-protocol STATIC ${protocol_sources})

foreach(part iprof-client iprof-protocol)
  set_target_properties(${part} PROPERTIES
    C_STANDARD 11 C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON
    INTERPROCEDURAL_OPTIMIZATION OFF UNITY_BUILD OFF)
  target_include_directories(${part} BEFORE PRIVATE "${root}" include)
  target_include_directories(${part} SYSTEM PRIVATE "${IPROF_MSGPACK_INCLUDE_DIR}")
  target_compile_definitions(${part} PRIVATE _GNU_SOURCE= NDEBUG IPROF_RELEASE="${version}")
  # The reasons are in build.mk. A zone is as cheap in a debug build as in a release, and neither
  # the host's warnings nor its IPROF_ENABLE apply here.
  target_compile_options(${part} PRIVATE -O2 -w -UIPROF_ENABLE -pthread -fno-lto -fno-plt
    -fno-semantic-interposition -ffunction-sections -fdata-sections)
endforeach()

# One object whose internal symbols are local, so that none can clash with a program's own.
add_custom_command(OUTPUT iprof.o
  COMMAND "${CMAKE_LINKER}" -r -o iprof.o
    "$<TARGET_OBJECTS:iprof-client>" "$<TARGET_FILE:iprof-protocol>"
  COMMAND "${CMAKE_OBJCOPY}" --localize-hidden iprof.o
  DEPENDS iprof-client iprof-protocol "$<TARGET_OBJECTS:iprof-client>"
  COMMAND_EXPAND_LISTS VERBATIM)

add_library(iprof "${CMAKE_CURRENT_BINARY_DIR}/iprof.o")
add_library(iprof::iprof ALIAS iprof)
set_target_properties(iprof PROPERTIES LINKER_LANGUAGE C VERSION ${version} SOVERSION ${soversion})
target_include_directories(iprof SYSTEM INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
target_link_libraries(iprof PRIVATE -pthread)
target_link_options(iprof PRIVATE LINKER:--gc-sections LINKER:-z,now LINKER:-Bsymbolic-functions)
