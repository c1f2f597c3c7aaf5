"""Models and clips to GLB files that pass Khronos's validator."""
