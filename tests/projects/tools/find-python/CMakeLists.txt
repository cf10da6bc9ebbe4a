cmake_minimum_required(VERSION 3.18)
project(demo C)
find_package(Python3 REQUIRED COMPONENTS ${PARTS})
Python3_add_library(demo MODULE WITH_SOABI module.c)
