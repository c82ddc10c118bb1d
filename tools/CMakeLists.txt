tilewright_executable(tilewright-opt tilewright-opt/main.cpp)
tilewright_executable(tilewright-lsp-server tilewright-lsp-server/main.cpp)

set(flags ${CMAKE_CURRENT_SOURCE_DIR}/tilewright/Flags.td)
add_custom_command(OUTPUT Flags.inc
  COMMAND ${CMAKE_C_COMPILER} -E -P -xc -I${PROJECT_SOURCE_DIR}/include ${flags} -o Flags.td
  COMMAND llvm-tblgen -gen-opt-parser-defs "-I$<JOIN:${LLVM_INCLUDE_DIRS},;-I>" Flags.td -o Flags.inc
  DEPENDS ${flags} ${PROJECT_SOURCE_DIR}/include/tilewright/Pipelines/Options.def
  COMMAND_EXPAND_LISTS VERBATIM)
# The parser stands alone, for its fuzzer.
tilewright_objects(tilewright-flags tilewright/CommandLine.cpp Flags.inc)
target_include_directories(tilewright-flags PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB sources CONFIGURE_DEPENDS tilewright/*.cpp)
list(FILTER sources EXCLUDE REGEX "/CommandLine\\.cpp$")
tilewright_executable(tilewright ${sources})
target_link_libraries(tilewright-objects PRIVATE tilewright-sim)
target_link_libraries(tilewright PRIVATE tilewright-flags tilewright-sim)
