"""What `speed.py` measures hebbsim against. Nothing in the package imports these."""
