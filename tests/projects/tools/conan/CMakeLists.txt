cmake_minimum_required(VERSION 3.18)
project(answer CUDA)
add_library(answer answer.cu)
install(TARGETS answer)
