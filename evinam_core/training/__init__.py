"""The two ways to fill the tables: the gradient loop and the conjugate update."""
