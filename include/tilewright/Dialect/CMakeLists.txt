add_subdirectory(AscendC)
