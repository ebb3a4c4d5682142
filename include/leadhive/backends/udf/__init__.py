"""The `udf` backend: one generic Java function, which reads the trees from shared storage."""
