# The hand-scheduled Ascend C kernels, with the program that times them.
set(chips ascend910b ascend950)
set(architectures 2201 3510)
foreach(chip architecture IN ZIP_LISTS chips architectures)
  add_executable(handwritten-${chip} handwritten/main.cpp)
  target_compile_definitions(handwritten-${chip} PRIVATE __NPU_ARCH__=${architecture})
  target_link_libraries(handwritten-${chip} PRIVATE tilewright-sim)
  set_target_properties(handwritten-${chip} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
