add_subdirectory(Conversion)
add_subdirectory(Dialect)
add_subdirectory(Slicing)
add_subdirectory(Target)
