"""Tests, regions and error rates under the normal model, as functions of arrays."""
