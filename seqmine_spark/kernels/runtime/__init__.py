"""How kernels are compiled and cached, and the vectors that they use."""
