find_package(Threads REQUIRED)
add_library(tilewright-cpu STATIC Pool.cpp)
target_link_libraries(tilewright-cpu PUBLIC tilewright-native-headers Threads::Threads)
