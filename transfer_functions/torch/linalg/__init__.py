"""Linear algebra: products, factorizations, norms and Fourier transforms."""
