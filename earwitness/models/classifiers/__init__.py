"""The classifiers that users train: their front ends, their architectures and their folders."""
