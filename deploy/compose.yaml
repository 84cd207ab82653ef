# One machine. The server starts its own Ray, which listens only on the container's loopback.
name: earwitness

services:
  server:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        MODELS: ${EARWITNESS_MODELS:-compact}
    environment:
      EARWITNESS_TOKEN: ${EARWITNESS_TOKEN:?set it to a long random secret}
    ports:
      - 127.0.0.1:8470:8470
    volumes:
      - data:/data
    shm_size: 4gb  # Ray's object store; Docker's default is 64 MB
    ulimits:
      nofile: 65536
    init: true
    restart: unless-stopped
    stop_grace_period: 1m
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    healthcheck:
      test: [CMD, wget, --quiet, --tries=1, --output-document=/dev/null, "http://127.0.0.1:8470/healthz"]
      interval: 30s
      timeout: 10s
      start_period: 5m

volumes:
  data:
