# In the style of confluentinc/cp-kafka: a command that formats the storage with a SCRAM user, and cub in an init step.
services:
  kafka:
    image: ${IMAGE}
    command:
      - bash
      - -c
      - |
        kafka-storage format --ignore-formatted -t "$$(kafka-storage random-uuid)" -c /etc/kafka/kafka.properties \
          --add-scram 'SCRAM-SHA-512=[name=bob,password=two]'
        exec /etc/confluent/docker/run
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:29092,HOST://localhost:${PORT}
      KAFKA_LISTENERS: PLAINTEXT://kafka:29092,HOST://0.0.0.0:9092,CONTROLLER://kafka:29093
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,HOST:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:29093
      KAFKA_SASL_ENABLED_MECHANISMS: PLAIN,SCRAM-SHA-512
      KAFKA_LISTENER_NAME_HOST_PLAIN_SASL_JAAS_CONFIG: |
        org.apache.kafka.common.security.plain.PlainLoginModule required \
          user_bob="two";
      KAFKA_SSL_ENDPOINT_IDENTIFICATION_ALGORITHM: ''
      KAFKA_JMX_PORT: 9101
      # Examples have this line, which leaves the volume below unused under Confluent's own image.
      KAFKA_LOG_DIRS: /tmp/kraft-combined-logs
    ports:
      - 127.0.0.1:${PORT}:9092
    volumes:
      - data:/var/lib/kafka/data
    healthcheck:
      test: nc -z localhost 9092 || exit 1
      interval: 1s
      retries: 120

  init:
    image: ${IMAGE}
    entrypoint: [/bin/sh, -ec]
    command:
      - |
        cub kafka-ready -b kafka:29092 1 60
        kafka-topics --bootstrap-server kafka:29092 --create --if-not-exists --topic orders --partitions 3 --replication-factor 1
    depends_on:
      - kafka

volumes:
  data:
