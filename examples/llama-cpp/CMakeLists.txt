cmake_minimum_required(VERSION 3.16)
project(maskwright-llama CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(llama REQUIRED)
find_package(maskwright 0.1 REQUIRED)
link_libraries(llama maskwright::maskwright)

add_executable(generate generate.cpp)
add_executable(test-sampler test.cpp)

option(RACE "Build the benchmark, which needs the JSON library that llama.cpp was built with" OFF)
if(RACE)
  find_package(nlohmann_json 3.12.0 EXACT REQUIRED)
  find_library(LLAMA_COMMON llama-common HINTS "${LLAMA_LIB_DIR}" REQUIRED)
  add_executable(race race.cpp)
  target_link_libraries(race PRIVATE nlohmann_json::nlohmann_json "${LLAMA_COMMON}")
endif()
