# What `cmake --install` and the wheel hold. The library finds its runtime files
# relative to itself, so bin/, lib/ and share/ keep these names.

include(CMakePackageConfigHelpers)

install(TARGETS Tilewright LIBRARY DESTINATION lib)
foreach(tool tilewright tilewright-opt tilewright-lsp-server)
  if(TARGET ${tool})
    install(TARGETS ${tool} RUNTIME DESTINATION bin)
  endif()
endforeach()

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ DESTINATION include)

configure_package_config_file(cmake/TilewrightConfig.cmake.in TilewrightConfig.cmake
  INSTALL_DESTINATION lib/cmake/Tilewright)
write_basic_package_version_file(TilewrightConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/TilewrightConfig.cmake
              ${PROJECT_BINARY_DIR}/TilewrightConfigVersion.cmake
  DESTINATION lib/cmake/Tilewright)
