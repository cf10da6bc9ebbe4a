from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class BuildWithCuda(build_ext):
    def run(self):
        self.spawn(["nvcc", "-c", "-Xcompiler", "-fPIC", "answer.cu"])
        super().run()


module = Extension("demo", ["module.c"], extra_objects=["answer.o"], libraries=["cudart", "stdc++"])
setup(ext_modules=[module], cmdclass={"build_ext": BuildWithCuda}, py_modules=[])
