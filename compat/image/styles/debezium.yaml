# In the style of quay.io/debezium/kafka: variables without a prefix, no advertised address, and the image's own commands.
# The file has no health check, so the init step waits for that of Ottla's image.
services:
  kafka:
    image: ${IMAGE}
    command: start
    environment:
      - NODE_ID=2
      - NODE_ROLE=combined
      - PORT=${PORT}
      - CREATE_TOPICS=orders:3:1
    ports:
      - 127.0.0.1:${PORT}:${PORT}
    volumes:
      - data:/kafka/data

  init:
    image: ${IMAGE}
    command: list-topics
    environment:
      - KAFKA_BROKER=kafka:${PORT}
    depends_on:
      kafka:
        condition: service_healthy

volumes:
  data:
