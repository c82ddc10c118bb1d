find_package(GTest REQUIRED)

# tilewright_unit_test(NAME [NO_MLIR] SOURCE... [USES TARGET...]): a GoogleTest program that
# ctest runs.
function(tilewright_unit_test name)
  cmake_parse_arguments(ARG NO_MLIR "" USES ${ARGN})
  if(ARG_NO_MLIR)
    add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  else()
    tilewright_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
    target_link_libraries(${name}-objects PRIVATE ${ARG_USES})
  endif()
  target_link_libraries(${name} PRIVATE GTest::gtest_main ${ARG_USES})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900)
endfunction()

tilewright_unit_test(bounds-test BoundsTest.cpp BoundsAnalysisTest.cpp)
tilewright_unit_test(bug-test BugTest.cpp USES tilewright-runtime-support)
tilewright_unit_test(chip-test ChipTest.cpp USES tilewright-sim)
tilewright_unit_test(driver-test DriverTest.cpp)
tilewright_unit_test(float16-test Float16Test.cpp USES tilewright-sim)
tilewright_unit_test(global-overlap-test GlobalOverlapTest.cpp)
tilewright_unit_test(threads-test NO_MLIR ThreadsTest.cpp USES tilewright-runtime-support)
tilewright_unit_test(timing-test TimingTest.cpp USES tilewright-sim)

tilewright_unit_test(emitted-code-test EmittedCodeTest.cpp USES tilewright-sim ${CMAKE_DL_LIBS})
set_source_files_properties(EmittedCodeTest.cpp PROPERTIES
  COMPILE_DEFINITIONS TILEWRIGHT_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")

# MLIR's headers would clash with a kernel's.
set(simulator ${PROJECT_SOURCE_DIR}/runtime/ascend/lib)
tilewright_unit_test(simulator-test NO_MLIR SimulatorTest.cpp ${simulator}/Checker/Footprint.cpp
  USES tilewright-sim)
target_include_directories(simulator-test PRIVATE ${simulator})
target_compile_definitions(simulator-test PRIVATE __NPU_ARCH__=2201)
