FROM python:3.15-slim
COPY pyproject.toml README.md LICENSE /source/
COPY graphkit /source/graphkit
COPY cypher /source/cypher
COPY loaders /source/loaders
RUN pip install --no-cache-dir "/source[cluster]" \
    && useradd --create-home graphkit \
    && install -d -m 1777 /cache
USER graphkit
ENV GRAPHKIT_CACHE=/cache/graphkit NUMBA_CACHE_DIR=/cache/numba MPLCONFIGDIR=/cache/matplotlib
WORKDIR /data
ENTRYPOINT ["graphkit"]
