# Add this to compose.yaml on a machine with the NVIDIA Container Toolkit.
services:
  server:
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]
