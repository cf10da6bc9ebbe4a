project('demo', 'c', 'cpp', 'cuda')
python = import('python').find_installation(pure: false)
python.extension_module('demo', 'module.c', 'answer.cu', install: true)
