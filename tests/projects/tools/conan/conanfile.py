from conan import ConanFile
from conan.tools.cmake import CMake


class Answer(ConanFile):
    name = "answer"
    version = "1.0"
    settings = "os", "arch", "compiler", "build_type"
    generators = "CMakeToolchain"
    exports_sources = "CMakeLists.txt", "answer.cu"

    def build(self):
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self):
        CMake(self).install()

    def package_info(self):
        self.cpp_info.libs = ["answer"]
        self.cpp_info.includedirs = []
        self.cpp_info.system_libs = ["cudart", "stdc++"]
