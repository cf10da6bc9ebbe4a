/* Answers an emulated program's questions to CUDA's runtime, which works with NVIDIA's driver only.
 * This is part of the preloaded library, so these functions come before libcudart.so's. nvcc links
 * the runtime statically, and then the program's own are led here, in its memory. */
#include "board.h"
#include "view/system.h"

#include <cuda_runtime_api.h>
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>

static int check(int device)
{
    return device ? cudaErrorInvalidDevice : cudaSuccess;
}

WRAP(int, cudaGetDeviceCount, (int *count))
{
    *count = 1;
    return cudaSuccess;
}

WRAP(int, cudaGetDevice, (int *device))
{
    *device = 0;
    return cudaSuccess;
}

WRAP(int, cudaSetDevice, (int device))
{
    return check(device);
}

WRAP(int, cudaDriverGetVersion, (int *version))
{
    *version = CUDART_VERSION;
    return cudaSuccess;
}
ALSO(cudaDriverGetVersion, cudaRuntimeGetVersion);

#undef cudaGetDeviceProperties
WRAP(int, cudaGetDeviceProperties, (struct cudaDeviceProp * properties, int device))
{
    *properties = (struct cudaDeviceProp){
        .name = GPU_NAME,
        .major = GPU_SM / 10,
        .minor = GPU_SM % 10,
        .integrated = GPU_INTEGRATED,
        .warpSize = 32,
        .maxThreadsPerBlock = 1024,
    };
    return check(device);
}
ALSO(cudaGetDeviceProperties, cudaGetDeviceProperties_v2);

/* The runtime numbers the attributes as the driver does. */
WRAP(int, cudaDeviceGetAttribute, (int *value, int attribute, int device))
{
    int (*ask)(int *, int, int);
    *(void **)&ask = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuDeviceGetAttribute");
    return ask ? ask(value, attribute, device) : cudaErrorNoDevice;
}

#ifdef __aarch64__
static void lead_to(void *function, uintptr_t address)
{
    const uint32_t jump[] = {0x58000050 /* ldr x16, 8 */, 0xd61f0200 /* br x16 */};
    uintptr_t page = address & -getauxval(AT_PAGESZ), end = address + sizeof jump + sizeof function;
    if (mprotect((void *)page, end - page, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return;
    memcpy((void *)address, jump, sizeof jump);
    memcpy((char *)address + sizeof jump, &function, sizeof function);
    __builtin___clear_cache((char *)address, (char *)end);
}

static void lead_symbols(const char *file, const Elf64_Shdr *table, const char *names,
                         uintptr_t base)
{
    static const struct {
        const char *name;
        void *function;
    } answers[] = {
        {"cudaGetDeviceCount", wrap_cudaGetDeviceCount},
        {"cudaGetDevice", wrap_cudaGetDevice},
        {"cudaSetDevice", wrap_cudaSetDevice},
        {"cudaDriverGetVersion", wrap_cudaDriverGetVersion},
        {"cudaRuntimeGetVersion", wrap_cudaDriverGetVersion},
        {"cudaGetDeviceProperties", wrap_cudaGetDeviceProperties},
        {"cudaGetDeviceProperties_v2", wrap_cudaGetDeviceProperties},
        {"cudaDeviceGetAttribute", wrap_cudaDeviceGetAttribute},
    };
    const Elf64_Sym *symbol = (const void *)(file + table->sh_offset);
    for (const Elf64_Sym *end = symbol + table->sh_size / sizeof *end; symbol < end; symbol++)
        if (symbol->st_shndx != SHN_UNDEF && symbol->st_size >= 16 && names[symbol->st_name] == 'c')
            for (size_t i = 0; i < sizeof answers / sizeof *answers; i++)
                if (strcmp(names + symbol->st_name, answers[i].name) == 0)
                    lead_to(answers[i].function, base + symbol->st_value);
}

__attribute__((constructor)) static void lead_static_runtime(void)
{
    struct stat status;
    int fd = sys_open(AT_FDCWD, "/proc/self/exe", O_RDONLY | O_CLOEXEC, 0);
    size_t size = fd >= 0 && sys_stat(fd, "", &status, AT_EMPTY_PATH) == 0 ? status.st_size : 0;
    char *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (file == MAP_FAILED)
        return;
    const Elf64_Ehdr *header = (const void *)file;
    const Elf64_Shdr *sections = (const void *)(file + header->e_shoff);
    if (header->e_shoff + header->e_shnum * sizeof *sections <= size)
        for (size_t i = 0; i < header->e_shnum; i++)
            if (sections[i].sh_type == SHT_SYMTAB)
                lead_symbols(file, &sections[i], file + sections[sections[i].sh_link].sh_offset,
                             getauxval(AT_ENTRY) - header->e_entry);
    munmap(file, size);
}
#endif
