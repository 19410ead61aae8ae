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
WORKDIR /opt/ottla
COPY --from=build /build/package.json /build/LICENSE ./
COPY --from=build /build/node_modules node_modules
COPY --from=build /build/dist dist
RUN ln -s /opt/ottla/dist/cli.cjs /usr/local/bin/ottla && install -d -o 1000 -g 1000 /var/lib/kafka/data

# The image's user "node", by number so that Kubernetes can tell that it is not root.
USER 1000:1000
# Not --data-dir, which would outrank a compose file's own KAFKA_LOG_DIRS and rule out --memory.
# Only brokers have this name, so beside it the KAFKA_* names that clients use too count as well.
ENV KAFKA_LOG_DIRS=/var/lib/kafka/data
# Compose then keeps the data when it makes the container anew, also if the file names no volume.
VOLUME /var/lib/kafka/data
EXPOSE 9092 9404
HEALTHCHECK --interval=2s --timeout=5s --start-period=60s CMD ["node", "-e", "require('node:http').get('http://127.0.0.1:9404/health', (reply) => process.exit(reply.statusCode === 200 ? 0 : 1))"]
ENTRYPOINT ["ottla", "start", "--host", "0.0.0.0", "--metrics-port", "9404"]
