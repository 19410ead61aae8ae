# Debian, not Alpine: the lock that also keeps Kafka out of a data directory has no build for musl.
ARG NODE_IMAGE=node:24-slim

# Both stages have one Node, since the build's bytecode fits only the Node that made it.
FROM ${NODE_IMAGE} AS build
WORKDIR /build
COPY package.json package-lock.json tsconfig.json LICENSE ./
COPY scripts scripts
COPY src src
RUN npm ci --no-audit --no-fund && npm prune --omit=dev --no-audit --no-fund

FROM ${NODE_IMAGE}
# Health checks call nc and netstat, and a HOSTNAME_COMMAND often calls route.
RUN apt-get update && apt-get install -y --no-install-recommends netcat-openbsd net-tools && rm -rf /var/lib/apt/lists/*
COPY --from=build /build/package.json /build/LICENSE /opt/ottla/
COPY --from=build /build/node_modules /opt/ottla/node_modules
COPY --from=build /build/dist /opt/ottla/dist
COPY docker /opt/ottla/docker
# A clone on Windows has no executable bits.
RUN chmod 755 /opt/ottla/docker/* && /opt/ottla/docker/install

# With this variable, the broker also reads the paths and the unprefixed variables of Kafka's images.
ENV OTTLA_IMAGE_ROOT=/
ENV KAFKA_HOME=/opt/kafka
# Compose keeps this volume when it replaces the container, so the data stays even if the file names no volume.
VOLUME /var/lib/kafka/data
# The schema registry listens on 8081 if OTTLA_REGISTRY_PORT or a variable of Confluent's image asks for it.
EXPOSE 8081 9092 9404
HEALTHCHECK --interval=2s --timeout=5s --start-period=60s CMD ["/opt/ottla/docker/health"]
# There is no USER. The broker starts as root, and becomes the owner of its data before it opens a port.
ENTRYPOINT ["/opt/ottla/docker/entrypoint"]
