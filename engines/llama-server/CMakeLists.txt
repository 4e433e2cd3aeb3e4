cmake_minimum_required(VERSION 3.16)
project(maskwright-llama-server CXX)
set(CMAKE_CXX_STANDARD 20)

find_package(nlohmann_json 3.12.0 EXACT REQUIRED)
find_package(maskwright 0.1 REQUIRED)
find_path(LLAMA_HEADERS llama.h REQUIRED)

# llama.cpp is not linked: the server brings its own. The server's children inherit the preload, and
# have none, so its functions are bound only when called.
add_library(maskwright-llama-server MODULE hooks.cpp)
target_include_directories(maskwright-llama-server PRIVATE ../../examples/llama-cpp)
target_include_directories(maskwright-llama-server SYSTEM PRIVATE "${LLAMA_HEADERS}")
target_link_libraries(maskwright-llama-server PRIVATE
  nlohmann_json::nlohmann_json maskwright::static ${CMAKE_DL_LIBS})
target_link_options(maskwright-llama-server PRIVATE
  "LINKER:-z,lazy" "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

install(TARGETS maskwright-llama-server DESTINATION lib)
install(PROGRAMS maskwright-llama-server DESTINATION bin)
