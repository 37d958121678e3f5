"""Where tasks run, on threads or on Dask, and how finished ones are kept."""
