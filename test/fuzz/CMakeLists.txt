# Outside the sanitized build a fuzzer gets a main that replays files, so that
# it cannot rot.

function(tilewright_fuzzer name)
  tilewright_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  if(TILEWRIGHT_SANITIZE STREQUAL "address")
    target_link_libraries(${name} PRIVATE ${TILEWRIGHT_LIBFUZZER})
  else()
    target_sources(${name} PRIVATE $<TARGET_OBJECTS:fuzz-replay>)
  endif()
endfunction()

tilewright_objects(fuzz-replay Replay.cpp)
tilewright_fuzzer(fuzz-npy FuzzNpy.cpp)
tilewright_fuzzer(fuzz-ir FuzzIR.cpp)
tilewright_fuzzer(fuzz-launches FuzzLaunches.cpp)
target_link_libraries(fuzz-launches-objects PRIVATE tilewright-sim)
target_link_libraries(fuzz-launches PRIVATE tilewright-sim)
tilewright_fuzzer(fuzz-arguments FuzzArguments.cpp)
target_link_libraries(fuzz-arguments PRIVATE tilewright-flags)
target_include_directories(fuzz-arguments-objects PRIVATE ${PROJECT_SOURCE_DIR}/tools)

tilewright_executable(cross-passes CrossPasses.cpp)
set_target_properties(cross-passes PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
