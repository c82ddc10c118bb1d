tilewright_component(TilewrightChip
  Chip.cpp Fractal.cpp
  Memory.cpp)
