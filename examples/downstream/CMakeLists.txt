cmake_minimum_required(VERSION 3.16)
project(station LANGUAGES CXX)

enable_testing()
add_subdirectory(lib/road)

add_executable(station src/main.cpp)
target_link_libraries(station PRIVATE treeflash::road)
