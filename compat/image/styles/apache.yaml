# In the style of apache/kafka: a mounted properties file, variables on top of it, and a bind mount that Docker creates.
services:
  kafka:
    image: ${IMAGE}
    environment:
      CLUSTER_ID: b3R0bGEtY29tcG9zZS0wMQ
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://localhost:${PORT}
      KAFKA_LOG_DIRS: /tmp/kraft-combined-logs
      KAFKA_HEAP_OPTS: -Xmx256m
    ports:
      - 127.0.0.1:${PORT}:24500
    volumes:
      - ./apache.properties:/mnt/shared/config/server.properties:ro
      - ${SCRATCH}/logs:/tmp/kraft-combined-logs
    healthcheck:
      test: ./opt/kafka/bin/kafka-broker-api-versions.sh --bootstrap-server localhost:19092 > /dev/null 2>&1
      interval: 1s
      retries: 120

  init:
    image: ${IMAGE}
    command: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --create --if-not-exists --topic orders
    depends_on:
      kafka:
        condition: service_healthy
