# The compiler is one shared library, `Tilewright`, made of the layers under lib/.

# Only the two shared libraries: a static one beside them registers things twice.
add_library(tilewright-mlir INTERFACE)
target_link_libraries(tilewright-mlir INTERFACE MLIR LLVM)
target_include_directories(tilewright-mlir SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
target_include_directories(tilewright-mlir INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib ${PROJECT_BINARY_DIR}/lib)
target_compile_definitions(tilewright-mlir INTERFACE
  TILEWRIGHT_ASSERTIONS=$<BOOL:${TILEWRIGHT_ASSERTIONS}>)
target_compile_options(tilewright-mlir INTERFACE
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

add_custom_target(tilewright-generated-headers)

# tilewright_tablegen(FILE.td OUTPUT "FLAGS" [OUTPUT "FLAGS"]...)
function(tilewright_tablegen source)
  set(outputs)
  while(ARGN)
    list(POP_FRONT ARGN output flags)
    separate_arguments(flags)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${output})
    add_custom_command(OUTPUT ${output}
      COMMAND mlir-tblgen ${flags} --write-if-changed
              -I${PROJECT_SOURCE_DIR}/lib "-I$<JOIN:${MLIR_INCLUDE_DIRS},;-I>"
              ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${output} -d ${output}.d
      DEPENDS ${source}
      DEPFILE ${output}.d
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND outputs ${output})
  endwhile()
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  string(MAKE_C_IDENTIFIER ${name} name)
  add_custom_target(${name} DEPENDS ${outputs})
  add_dependencies(tilewright-generated-headers ${name})
endfunction()

# tilewright_precompile(NAME HEADER): precompiles lib/HEADER for components to reuse.
function(tilewright_precompile name header)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE tilewright-mlir)
  target_precompile_headers(${name} PRIVATE <${header}>)
endfunction()

# tilewright_objects(NAME [PCH NAME] SOURCE...): code compiled against MLIR.
function(tilewright_objects name)
  cmake_parse_arguments(ARG "" "PCH" "" ${ARGN})
  if(NOT ARG_PCH)
    set(ARG_PCH tilewright-pch)
  endif()
  add_library(${name} OBJECT ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE tilewright-mlir)
  target_precompile_headers(${name} REUSE_FROM ${ARG_PCH})
  add_dependencies(${name} tilewright-generated-headers)
endfunction()

# tilewright_layer(FOLDER [PCH NAME] [USES TARGET...]): adds the sources under
# FOLDER to the shared library, but for those of a later layer inside it. The
# folder's own CMakeLists.txt, if any, runs TableGen.
function(tilewright_layer folder)
  cmake_parse_arguments(ARG "" "PCH" "USES" ${ARGN})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  file(STRINGS ${CMAKE_CURRENT_LIST_FILE} inner REGEX "^tilewright_layer\\(${folder}/")
  if(inner)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  endif()
  string(MAKE_C_IDENTIFIER ${folder} name)
  tilewright_objects(${name} ${sources} PCH ${ARG_PCH})
  target_link_libraries(${name} PRIVATE ${ARG_USES})
  target_sources(Tilewright PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

# tilewright_executable(NAME SOURCE...): a program over the shared library.
function(tilewright_executable name)
  tilewright_objects(${name}-objects ${ARGN})
  add_executable(${name} $<TARGET_OBJECTS:${name}-objects>)
  target_link_libraries(${name} PRIVATE Tilewright)
endfunction()
