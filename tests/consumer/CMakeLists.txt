cmake_minimum_required(VERSION 3.14)
project(dice C)
find_package(evr 0.1 REQUIRED)

add_executable(dice dice.c)
target_link_libraries(dice PRIVATE evr::evr)
add_executable(dice-bare dice.c)
target_link_libraries(dice-bare PRIVATE evr::bare)

enable_testing()
evr_add_tests(dice "${RECORDINGS}")
evr_add_tests(dice "${RECORDINGS}" PREFIX changed/ OPTIONS --loose ARGS changed)
