add_subdirectory(AscendC)
add_subdirectory(AscTile)
