import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # parallel test runs already fill the cores
