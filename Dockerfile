ARG PYTHON_IMAGE=python:3.11-slim-bookworm

FROM ${PYTHON_IMAGE} AS build
RUN apt-get update && apt-get install -y --no-install-recommends npm
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/ringtrace/bin:$PATH
RUN python -m venv /opt/ringtrace
WORKDIR /source

# The CPU build of PyTorch. For CUDA: --build-arg TORCH_INDEX=https://pypi.org/simple
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
COPY requirements.txt .
RUN pip install --no-deps --index-url "$TORCH_INDEX" "$(grep '^torch==' requirements.txt)" \
    && pip install -r requirements.txt
COPY . .
RUN pip install --no-deps . && pip check

FROM ${PYTHON_IMAGE}
# LightGBM needs the OpenMP runtime. A new volume takes its owner from the folder that it covers.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home ringtrace \
    && install -d -m 700 -o ringtrace -g ringtrace /data /cache
COPY --from=build /opt/ringtrace /opt/ringtrace
ENV PATH=/opt/ringtrace/bin:$PATH PYTHONUNBUFFERED=1 RINGTRACE_HOME=/data XDG_CACHE_HOME=/cache
USER 10001:10001
WORKDIR /home/ringtrace
VOLUME ["/data", "/cache"]
EXPOSE 8000
CMD ["ringtrace", "serve", "--host", "0.0.0.0"]
