# Builds for scripts/sanitize.py. `address` instruments everything, with
# UndefinedBehaviorSanitizer and libFuzzer's counters; `thread` only the runtimes.

set(TILEWRIGHT_SANITIZE "" CACHE STRING "A sanitizer to build with: address or thread")
set(TILEWRIGHT_RUNTIME_SANITIZER)
if(NOT TILEWRIGHT_SANITIZE)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "TILEWRIGHT_SANITIZE needs clang")
endif()

if(TILEWRIGHT_SANITIZE STREQUAL "address")
  # The `function` check reads a signature that compiled kernels do not have.
  set(checks -fsanitize=address,undefined -fno-sanitize=function)
  add_compile_options(${checks} -fsanitize=fuzzer-no-link -fno-sanitize-recover=all
                      -fno-sanitize-coverage=stack-depth -gline-tables-only)
elseif(TILEWRIGHT_SANITIZE STREQUAL "thread")
  set(checks -fsanitize=thread)
  set(TILEWRIGHT_RUNTIME_SANITIZER ${checks} -gline-tables-only)
else()
  message(FATAL_ERROR "TILEWRIGHT_SANITIZE is address or thread")
endif()

# The sanitizer's own library is shared, since ours may not leave symbols undefined.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-resource-dir
                OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE)
file(GLOB folders ${resources}/lib/*)
# `-fsanitize=fuzzer` would link the C++ library first, which AddressSanitizer refuses.
find_library(TILEWRIGHT_LIBFUZZER
  NAMES clang_rt.fuzzer-${CMAKE_SYSTEM_PROCESSOR} clang_rt.fuzzer PATHS ${folders})
list(TRANSFORM folders PREPEND LINKER:-rpath,)
add_link_options(${checks} -shared-libsan ${folders})
