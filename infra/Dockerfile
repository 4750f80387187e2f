# The image for every node. From the repository's root:
#   docker build -f infra/Dockerfile -t REGISTRY/litstack:0.1.0 .
# PyPI's torch and faiss-gpu wheels bring their own CUDA libraries, so the host needs only NVIDIA's driver.
FROM python:3.11-slim-bookworm

# The cluster launcher uses ssh and rsync, and KubeRay's probes use wget.
RUN apt-get update \
    && apt-get install -y --no-install-recommends openssh-client procps rsync wget \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/litstack
COPY pyproject.toml constraints.txt README.md ./
COPY stack stack
COPY serve serve
COPY jobs jobs

# faiss-cpu and faiss-gpu install the same module, so one must go before the other comes.
RUN pip install --no-cache-dir -c constraints.txt . boto3 google-api-python-client \
    && pip uninstall -y faiss-cpu \
    && pip install --no-cache-dir -c constraints.txt 'faiss-gpu==1.15.*'

ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility RAY_USAGE_STATS_ENABLED=0
