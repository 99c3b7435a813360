"""The contract with a method, and its training on all cases or inside a fold."""
