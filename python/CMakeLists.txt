# The Python package. It is laid out in build/python/tilewright, with its
# sources linked rather than copied, so that an edit needs no build.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "The Python package needs nanobind: run `${Python_EXECUTABLE} -m pip "
    "install nanobind`, or configure with -DTILEWRIGHT_BUILD_PYTHON=OFF.")
endif()

set(package ${PROJECT_BINARY_DIR}/python/tilewright)
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tilewright
  tilewright/*.py tilewright/*.pyi tilewright/py.typed)
foreach(entry ${entries} _frontend _language _runtime)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tilewright/${entry} ${package}/${entry} SYMBOLIC)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
tilewright_objects(tilewright-python-objects ${sources})
nanobind_add_module(tilewright-python NB_SUPPRESS_WARNINGS NOMINSIZE
  $<TARGET_OBJECTS:tilewright-python-objects>)
target_link_libraries(tilewright-python-objects PRIVATE nanobind-static)
target_link_libraries(tilewright-python PRIVATE Tilewright)
set_target_properties(tilewright-python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)
if(SKBUILD)
  install(TARGETS tilewright-python LIBRARY DESTINATION .)
endif()
# A RUNPATH would hide the interpreter's own library path, so that the system's
# libstdc++ is loaded in place of conda's newer one, and `import torch` fails.
target_link_options(tilewright-python PRIVATE LINKER:--disable-new-dtags)
