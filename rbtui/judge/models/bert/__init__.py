"""The encoder's arithmetic, on llama.cpp's kernels."""
