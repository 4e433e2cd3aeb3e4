cmake_minimum_required(VERSION 3.16)
project(maskwright-example CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(maskwright 0.1 REQUIRED)

add_executable(sampler sampler.cpp)
target_link_libraries(sampler PRIVATE maskwright::maskwright)

add_executable(sampler-static sampler.cpp)
target_link_libraries(sampler-static PRIVATE maskwright::static)
