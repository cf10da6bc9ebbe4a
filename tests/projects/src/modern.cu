#include <gnu/libc-version.h>

#include <cstdio>
#include <filesystem>
#include <optional>
#include <type_traits>

template <typename T> __global__ void twice(T *value)
{
    if constexpr (std::is_arithmetic_v<T>)
        *value *= 2;
}

int main(int argc, char **)
{
    if (argc > 1)
        twice<float><<<1, 1>>>(nullptr);
    std::optional<std::filesystem::path> path{"/a/b.cu"};
    std::printf("%s, gcc %d, libstdc++ %d, glibc %s, CUDA %d\n", path->extension().c_str(),
                __GNUC__, _GLIBCXX_RELEASE, gnu_get_libc_version(), CUDART_VERSION);
}
