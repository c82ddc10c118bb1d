# The Ascend simulator: a CPU implementation of the Ascend C API.

find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(Threads REQUIRED)

# Kernels spend their time in this library, so it is optimised in every build.
add_library(tilewright-sim-options INTERFACE)
target_compile_options(tilewright-sim-options INTERFACE
  -O2 -fno-math-errno -fno-strict-aliasing -ffp-contract=off -fvisibility=hidden)
target_compile_definitions(tilewright-sim-options INTERFACE NDEBUG)
target_include_directories(tilewright-sim-options INTERFACE lib)

add_library(tilewright-sim SHARED
  lib/Api/Cast.cpp
  lib/Api/Copy.cpp
  lib/Api/CopyLayout.cpp
  lib/Api/CrossCore.cpp
  lib/Api/Elementwise.cpp
  lib/Api/Fixpipe.cpp
  lib/Api/Lanes.cpp
  lib/Api/Library.cpp
  lib/Api/Load.cpp
  lib/Api/LoadImage.cpp
  lib/Api/Mmad.cpp
  lib/Api/Operation.cpp
  lib/Api/Permute.cpp
  lib/Api/Pipe.cpp
  lib/Api/Print.cpp
  lib/Api/Reduce.cpp
  lib/Api/Scalar.cpp
  lib/Api/Select.cpp
  lib/Api/Sort.cpp
  lib/Api/Sync.cpp
  lib/Api/System.cpp
  lib/Checker/Footprint.cpp
  lib/Checker/History.cpp
  lib/Checker/Ledger.cpp
  lib/Checker/Overwrites.cpp
  lib/Checker/Races.cpp
  lib/Checker/Report.cpp
  lib/Host/Acl.cpp
  lib/Host/HostLaunch.cpp
  lib/Host/Launches.cpp
  lib/Host/Source.cpp
  lib/Host/Toolchain.cpp
  lib/Machine/Block.cpp
  lib/Machine/Core.cpp
  lib/Machine/Grid.cpp
  lib/Machine/Memory.cpp
  lib/Machine/Parts.cpp
  lib/Machine/Polling.cpp
  lib/Numeric/Numbers.cpp
  lib/Timing/Constants.cpp
  lib/Timing/Costs.cpp
  lib/Timing/MemorySystem.cpp
  lib/Timing/Recorder.cpp
  lib/Timing/Replay.cpp)
target_include_directories(tilewright-sim PUBLIC include)
set_property(SOURCE lib/Api/Print.cpp APPEND PROPERTY
             INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR}/../native/include)
target_link_libraries(tilewright-sim PRIVATE
  tilewright-sim-options tilewright-runtime-support Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(tilewright-sim PRIVATE LINKER:--disable-new-dtags)
target_precompile_headers(tilewright-sim PRIVATE <Precompiled.h>)
target_compile_options(tilewright-sim PRIVATE
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

# tilewright_gemm(VARIANT FLAG...): the matrix product for one instruction set.
function(tilewright_gemm variant)
  set(name tilewright-sim-gemm-${variant})
  add_library(${name} OBJECT lib/Numeric/Gemm.cpp)
  target_link_libraries(${name} PRIVATE tilewright-sim-options Eigen3::Eigen)
  target_compile_options(${name} PRIVATE ${ARGN})
  target_compile_definitions(${name} PRIVATE
    TILEWRIGHT_MULTIPLY=multiply${variant} Eigen=Eigen${variant})
  target_sources(tilewright-sim PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

tilewright_gemm(Portably)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  tilewright_gemm(WithAvx2 -mavx2 -mfma)
endif()

# Kernels compile against a copy of the headers, which lies beside the library.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS
  RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/include include/*.h)
set(digest)
foreach(header ${headers})
  configure_file(include/${header}
    ${PROJECT_BINARY_DIR}/share/tilewright/ascend/${header} COPYONLY)
  file(SHA1 ${CMAKE_CURRENT_SOURCE_DIR}/include/${header} hash)
  string(SHA1 digest "${digest}${hash}")
endforeach()
set_source_files_properties(lib/Host/Toolchain.cpp PROPERTIES
  COMPILE_DEFINITIONS TILEWRIGHT_HEADERS_DIGEST="${digest}"
  SKIP_PRECOMPILE_HEADERS ON)

install(TARGETS tilewright-sim LIBRARY DESTINATION lib)
install(DIRECTORY include/ DESTINATION share/tilewright/ascend)
