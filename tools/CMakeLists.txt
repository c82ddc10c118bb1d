tilewright_executable(tilewright-opt tilewright-opt/main.cpp)
