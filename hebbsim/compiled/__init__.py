"""How plain Python functions over explicit state become cached machine code."""
