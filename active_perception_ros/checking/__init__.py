"""Says whether a parameter file, a robot or a bag will work, and how to mend what will not."""
