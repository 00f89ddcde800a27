"""One headless training run: its evaluations, its folder and its picture."""
