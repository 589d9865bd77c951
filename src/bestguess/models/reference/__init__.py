"""The models of `estimate`. Each file gives one reference posterior and its divergence."""
