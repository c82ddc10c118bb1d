find_package(GTest REQUIRED)

# tilewright_unit_test(NAME SOURCE...): a GoogleTest program that ctest runs.
function(tilewright_unit_test name)
  tilewright_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gtest_main)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

tilewright_unit_test(bounds-test BoundsTest.cpp BoundsAnalysisTest.cpp)
tilewright_unit_test(bug-test BugTest.cpp)
target_link_libraries(bug-test-objects PRIVATE tilewright-runtime-support)
tilewright_unit_test(chip-test ChipTest.cpp)
target_link_libraries(chip-test-objects PRIVATE tilewright-sim)
target_link_libraries(chip-test PRIVATE tilewright-sim)
tilewright_unit_test(driver-test DriverTest.cpp)
tilewright_unit_test(float16-test Float16Test.cpp)
target_link_libraries(float16-test-objects PRIVATE tilewright-sim)
tilewright_unit_test(global-overlap-test GlobalOverlapTest.cpp)
tilewright_unit_test(timing-test TimingTest.cpp)
target_link_libraries(timing-test-objects PRIVATE tilewright-sim)
target_link_libraries(timing-test PRIVATE tilewright-sim)

tilewright_unit_test(emitted-code-test EmittedCodeTest.cpp)
target_link_libraries(emitted-code-test-objects PRIVATE tilewright-sim)
target_link_libraries(emitted-code-test PRIVATE tilewright-sim ${CMAKE_DL_LIBS})
set_source_files_properties(EmittedCodeTest.cpp PROPERTIES
  COMPILE_DEFINITIONS TILEWRIGHT_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")

# The simulator's test uses no MLIR, whose headers would clash with a kernel's.
set(simulator ${PROJECT_SOURCE_DIR}/runtime/ascend/lib)
add_executable(simulator-test SimulatorTest.cpp ${simulator}/Checker/Footprint.cpp)
target_include_directories(simulator-test PRIVATE ${simulator})
target_compile_definitions(simulator-test PRIVATE __NPU_ARCH__=2201)
target_link_libraries(simulator-test PRIVATE tilewright-sim GTest::gtest_main)
set_target_properties(simulator-test PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME simulator-test COMMAND simulator-test)

add_executable(threads-test ThreadsTest.cpp)
target_link_libraries(threads-test PRIVATE tilewright-runtime-support GTest::gtest_main)
set_target_properties(threads-test PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME threads-test COMMAND threads-test)

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES TIMEOUT 900)
