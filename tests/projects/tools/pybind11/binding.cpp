#include <pybind11/pybind11.h>

extern "C" int answer(void);

PYBIND11_MODULE(demo, module)
{
    module.def("answer", &answer);
}
