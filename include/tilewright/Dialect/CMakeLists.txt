add_subdirectory(ArmSME)
add_subdirectory(AscendC)
add_subdirectory(AscTile)
add_subdirectory(HIVM)
