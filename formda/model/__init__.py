"""The contract with a method, and the one function that fits it: `training.train`."""
