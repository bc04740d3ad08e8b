FROM python:3.12-slim

# Generic code runs on any processor of the image's architecture, so no node has to compile it again.
ENV PATH=/opt/steward/bin:/opt/steward/venv/bin:$PATH NUMBA_CPU_NAME=generic NUMBA_CACHE_DIR=/tmp/kernels

COPY . /opt/steward/source
RUN python3 -m venv /opt/steward/venv \
    && pip install --no-cache-dir --quiet /opt/steward/source \
    && NUMBA_CACHE_DIR=/opt/steward/kernels python /opt/steward/source/deploy/compile_kernels.py \
    && chmod -R a+rX /opt/steward/kernels \
    && install -D -m 755 /opt/steward/source/deploy/steward /opt/steward/bin/steward \
    && rm -r /opt/steward/source \
    && install -d -o 10001 -g 10001 /data

USER 10001:10001
WORKDIR /data
ENTRYPOINT ["steward"]
