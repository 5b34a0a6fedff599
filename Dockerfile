# Any Debian-like image with Python 3.11.5 or later, and its venv module, will do.
ARG BASE=python:3.13-slim-trixie
FROM ${BASE}

ARG EXTRAS=alerts,botcheck
COPY . /tmp/source
RUN python3 -m venv /opt/cloneapp \
    && /opt/cloneapp/bin/pip install --no-cache-dir --disable-pip-version-check "/tmp/source[${EXTRAS}]" \
    && rm -rf /tmp/source \
    && useradd --uid 10001 --user-group --home-dir /data --no-create-home cloneapp \
    && install -d -o cloneapp -g cloneapp -m 700 /data

# /data is no VOLUME: Docker would then supply a nameless one, which the next update would lose without a word.
ENV PATH=/opt/cloneapp/bin:$PATH \
    CLONE_SITE=/data/site \
    CLONE_DEFAULT_TRUSTED_PROXIES=1 \
    HF_HOME=/data/models \
    PORT=8000 \
    PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /data
EXPOSE 8000

# The first start reads the owner's whole site before it serves.
HEALTHCHECK --interval=30s --timeout=10s --start-period=15m \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['PORT'])); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
CMD ["cloneapp", "container"]
