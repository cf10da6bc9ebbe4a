package main

//go:generate nvcc -lib -Xcompiler -fPIC answer.cu -o libanswer.a

// #cgo LDFLAGS: -L${SRCDIR} -L/usr/local/cuda/lib64 -lanswer -lcudart -lstdc++
// #include <cuda_runtime_api.h>
// int answer(void);
import "C"

func main() {
	println(C.answer())
}
