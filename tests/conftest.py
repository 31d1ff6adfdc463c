import os

# The tests' PyMC models are tiny, so interpreting their graphs is far quicker than compiling them.
os.environ.setdefault("PYTENSOR_FLAGS", "mode=FAST_COMPILE,cxx=")
