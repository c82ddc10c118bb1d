add_subdirectory(AscendC)

tilewright_component(TilewrightChip
  Chip.cpp Fractal.cpp
  Memory.cpp)
