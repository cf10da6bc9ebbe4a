bin_PROGRAMS = app
app_SOURCES = main.c answer.cu
app_LDADD = -lstdc++

.cu.o:
	$(NVCC) -c $< -o $@
