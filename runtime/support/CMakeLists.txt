# What a launch needs of its process, on `cpu` and in the simulator alike.

find_package(Threads REQUIRED)
add_library(tilewright-runtime-support STATIC Threads.cpp)
target_include_directories(tilewright-runtime-support PUBLIC include)
target_link_libraries(tilewright-runtime-support PRIVATE Threads::Threads)
target_compile_options(tilewright-runtime-support PRIVATE -fvisibility=hidden)
