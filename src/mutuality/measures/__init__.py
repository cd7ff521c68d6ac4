"""The questions that users ask of one sample or two, each written once for every estimator."""
