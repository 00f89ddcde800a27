"""Many lives side by side: comparing and tuning agents."""
