"""Files of arrays: NumPy's, PyTorch's and joblib's, read without those libraries' loaders, which run code."""
