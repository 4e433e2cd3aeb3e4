# Those need llama-cpp-python, mlx-lm and a model. `.ci/hosts` runs them.
collect_ignore = ["hosts"]
