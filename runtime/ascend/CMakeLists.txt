# The Ascend simulator: a CPU implementation of the Ascend C API.

find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(Threads REQUIRED)

# Kernels spend their time in this library, so it is optimised in every build.
add_library(tilewright-sim-options INTERFACE)
target_compile_options(tilewright-sim-options INTERFACE
  -O2 -fno-math-errno -fno-strict-aliasing -ffp-contract=off -fvisibility=hidden)
target_compile_definitions(tilewright-sim-options INTERFACE NDEBUG)
target_include_directories(tilewright-sim-options INTERFACE lib)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS lib/*.cpp)
list(FILTER sources EXCLUDE REGEX "/Gemm\\.cpp$")
add_library(tilewright-sim SHARED ${sources})
target_compile_definitions(tilewright-sim PRIVATE TILEWRIGHT_SIM_LIBRARY)
target_include_directories(tilewright-sim PUBLIC include)
set_property(SOURCE lib/Api/Print.cpp APPEND PROPERTY
             INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR}/../native/include)
target_link_libraries(tilewright-sim PRIVATE
  tilewright-sim-options tilewright-runtime-support Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(tilewright-sim PRIVATE LINKER:--disable-new-dtags)
target_precompile_headers(tilewright-sim PRIVATE <Precompiled.h>)
# Kernels call the form of a constructor that clang would fold into the other.
target_compile_options(tilewright-sim PRIVATE
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp -Xclang -mno-constructor-aliases>")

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
set(copy ${PROJECT_BINARY_DIR}/share/tilewright/ascend)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS
  RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/include include/*.h include/ascendc/*.def)
set(digest)
foreach(header ${headers})
  configure_file(include/${header} ${copy}/${header} COPYONLY)
  file(SHA1 ${CMAKE_CURRENT_SOURCE_DIR}/include/${header} hash)
  string(SHA1 digest "${digest}${hash}")
endforeach()

# The device's compiler wraps, fuses nothing unasked, and lets fields narrow.
set(flags -std=c++17 -fwrapv -ffp-contract=off -fno-strict-aliasing -Wno-narrowing
  -DTILEWRIGHT_HEADERS_DIGEST=${digest})
list(JOIN flags "\",\"" quoted)
set_source_files_properties(lib/Host/Toolchain.cpp PROPERTIES
  COMPILE_DEFINITIONS TILEWRIGHT_KERNEL_FLAGS="${quoted}"
  SKIP_PRECOMPILE_HEADERS ON)

# g++ looks in this folder for a precompiled header. It reads the text instead
# if none is from the same g++, with a launch's flags and so the same digest.
find_program(TILEWRIGHT_GXX g++)
if(TILEWRIGHT_GXX AND NOT CMAKE_CROSSCOMPILING)
  set(precompiled ${copy}/kernel_operator.h.gch)
  set(instances ${copy}/tilewright/sim/Instances.h)
  set(gxx ${TILEWRIGHT_GXX} ${flags} -isystem ${copy} -w -fPIC)
  file(MAKE_DIRECTORY ${precompiled})
  foreach(arch 2201 3510)
    add_custom_command(OUTPUT ${precompiled}/${arch}
      COMMAND ${gxx} -D__NPU_ARCH__=${arch} -O0 -x c++-header ${instances} -o ${precompiled}/${arch}
      DEPENDS ${TILEWRIGHT_GXX} VERBATIM)
    target_sources(tilewright-sim PRIVATE ${precompiled}/${arch})
  endforeach()
  # The header's instances are the same for each chip. g++ builds them, since
  # clang gives some of them other symbols.
  add_custom_command(OUTPUT Instances.o
    COMMAND ${gxx} -D__NPU_ARCH__=2201 -DTILEWRIGHT_DEFINE_INSTANCES -O1 -c -x c++ ${instances}
            -o Instances.o
    DEPENDS ${TILEWRIGHT_GXX} VERBATIM)
  target_sources(tilewright-sim PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/Instances.o)
  install(DIRECTORY ${precompiled} DESTINATION share/tilewright/ascend)
endif()

install(TARGETS tilewright-sim LIBRARY DESTINATION lib)
install(DIRECTORY include/ DESTINATION share/tilewright/ascend)
