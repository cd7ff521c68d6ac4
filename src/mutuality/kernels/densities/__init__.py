"""Densities with closed-form margins, which can be fitted, evaluated and sampled."""
