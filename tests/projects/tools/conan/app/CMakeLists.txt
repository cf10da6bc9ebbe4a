cmake_minimum_required(VERSION 3.18)
project(app C)
find_package(answer REQUIRED)
add_executable(app ../main.c)
target_link_libraries(app answer::answer)

find_library(FOREIGN_LIBRARY jansson PATHS /usr/lib/x86_64-linux-gnu)
find_path(FOREIGN_HEADER jansson.h)
find_library(OWN_LIBRARY answer)
