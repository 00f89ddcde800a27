"""The classic learners that came before the moth."""
