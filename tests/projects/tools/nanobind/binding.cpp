#include <nanobind/nanobind.h>

extern "C" int answer(void);

NB_MODULE(demo, module)
{
    module.def("answer", &answer);
}
