# Finds MLIR and sets the flags that every target shares.

if(NOT MLIR_DIR AND DEFINED ENV{MLIR_DIR})
  set(MLIR_DIR $ENV{MLIR_DIR})
endif()
find_package(MLIR CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT MLIR_FOUND OR NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR
    "Tilewright needs MLIR 22. On Debian 12, `make build` installs it. Elsewhere, "
    "set MLIR_DIR to the lib/cmake/mlir folder of an MLIR 22 with shared libraries.")
endif()

# Most of a compile's time is spent inside the MLIR libraries, so -O1 costs
# little at run time and builds far sooner than -O2.
set(TILEWRIGHT_OPTIMIZATION "-O1" CACHE STRING
    "Optimisation flag of the compiler's own code when no build type is set")
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(${TILEWRIGHT_OPTIMIZATION})
endif()
# MLIR's inline code must agree with its libraries on assertions.
if(NOT LLVM_ENABLE_ASSERTIONS)
  add_compile_definitions(NDEBUG)
endif()
add_compile_options(-Wall -Wextra -Wno-unused-parameter)

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_INODECACHE=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      ${CCACHE_PROGRAM})
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld HAVE_LLD)
if(HAVE_LLD)
  add_link_options(-fuse-ld=lld)
endif()
