import os

from hypothesis import settings

# Small fits are quickest on one thread, and several test processes then share the cores well.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
