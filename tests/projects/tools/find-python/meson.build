project('demo', 'c')
import('python').find_installation().extension_module('demo', 'module.c')
