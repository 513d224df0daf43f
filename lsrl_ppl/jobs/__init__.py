"""Long jobs: the cells of a grid, and the workers that run them."""
