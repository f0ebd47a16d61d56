# llama-cpp-python turns on llama.cpp's library for command-line tools, and never loads it. It is
# half of the build. A plain variable hides the cached one.
set(LLAMA_BUILD_COMMON OFF)
