# One image for the three services and the viewer. It has no torch, and runs without root.
FROM python:3.14-slim-trixie

ENV PYTHONUNBUFFERED=1 \
    PIP_NO_CACHE_DIR=1 \
    PIP_ROOT_USER_ACTION=ignore \
    PIP_DISABLE_PIP_VERSION_CHECK=1 \
    NUMBA_CACHE_DIR=/home/topolink/numba
RUN useradd --create-home --uid 10001 topolink

# Dependencies first, so that a change to the code keeps their layer.
COPY pyproject.toml /src/
RUN python -c "import tomllib; print(*tomllib.load(open('/src/pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
        | pip install -r /dev/stdin

# docker-compose.gpu.yml sets this. CUDA 13 and cuDNN come as wheels.
ARG GPU
RUN if [ -n "$GPU" ]; then pip uninstall -y onnxruntime && pip install 'onnxruntime-gpu[cuda,cudnn]>=1.32'; fi

COPY . /src
RUN pip install --no-deps /src && install -m 755 /src/deploy/probe.py /usr/local/bin/topolink-probe

# Compile now, as the user who will run it: numba reads a cache only where it may also write.
# numba's cache is tied to the times of the source files, which a layer keeps to whole seconds only.
RUN find /usr/local/lib/python3.14/site-packages/topolink -name '*.py' -exec touch -d @0 {} + \
    && python -m compileall -q /usr/local/lib/python3.14/site-packages/topolink
USER 10001
WORKDIR /home/topolink
RUN python -c "from topolink import link, models; link.warm_up(models.load()); from topolink_viewer import server; server.warm_up()" \
 && python -c "import topolink.samples; topolink.send(topolink.samples.sample(height=96, width=128), detector='tda')"

ENTRYPOINT ["topolink"]
CMD ["up", "--host", "0.0.0.0"]
