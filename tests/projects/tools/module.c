#include <Python.h>

int answer(void);

static PyObject *call(PyObject *self, PyObject *none)
{
    return PyLong_FromLong(answer());
}

static PyMethodDef methods[] = {{"answer", call, METH_NOARGS}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "demo", NULL, -1, methods};

PyMODINIT_FUNC PyInit_demo(void)
{
    return PyModule_Create(&module);
}
