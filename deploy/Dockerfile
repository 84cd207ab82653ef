# One image for the server, the Ray head and every worker, with or without a GPU. From the repository's root:
#   docker build -f deploy/Dockerfile -t YOUR_IMAGE .
FROM python:3.11-slim-bookworm

# gcc builds pesq. KubeRay's probes call wget, and the cluster launcher calls rsync and ssh.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends gcc libc6-dev openssh-client rsync wget \
    && rm -rf /var/lib/apt/lists/*

# No virtual environment: Ray's launchers use login shells, which reset PATH. boto3 is for the autoscaler on AWS.
ARG RAY_VERSION=2.61.0
ENV UV_SYSTEM_PYTHON=1 UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1
WORKDIR /src
COPY pyproject.toml ./
# hadolint ignore=DL3013
RUN pip install --no-cache-dir uv \
    && uv pip install -r pyproject.toml "ray==${RAY_VERSION}" boto3

COPY README.md ./
COPY earwitness earwitness
COPY --chmod=755 deploy/keep-serving /usr/local/bin/
RUN uv pip install --no-deps . \
    && useradd --uid 1000 --user-group --create-home --shell /bin/bash earwitness \
    && install -d -o earwitness -g earwitness -m 700 /data /home/earwitness/.ray

USER 1000:1000
WORKDIR /home/earwitness

# The models are in the image, so a new worker needs no model hub.
ARG MODELS=compact
ENV HOME=/home/earwitness \
    EARWITNESS_LIBRARY=/data/library \
    EARWITNESS_MODELS=${MODELS} \
    HF_HUB_DISABLE_TELEMETRY=1 \
    RAY_AUTH_MODE=token \
    RAY_USAGE_STATS_ENABLED=0
RUN earwitness models download "${MODELS}"

# No ENTRYPOINT: the cluster launcher starts this image with `bash`.
EXPOSE 8470
CMD ["earwitness", "serve", "--host", "0.0.0.0"]
