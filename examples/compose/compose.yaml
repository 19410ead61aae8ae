# One service in place of Kafka and Schema Registry. The KAFKA_* variables are written for the apache/kafka image.
services:
  kafka:
    # In place of `image: apache/kafka`. Name your clone of Ottla, or its git URL.
    build: ../..
    command: ['--seed', '/seed.yaml']
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INTERNAL://:29092,HOST://:9092,CONTROLLER://:9093
      # Other services dial kafka:29092, and programs on your machine localhost:9092.
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:29092,HOST://localhost:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      OTTLA_REGISTRY_PORT: 8081
    networks:
      default:
        # Other services keep their URL http://schema-registry:8081.
        aliases: [schema-registry]
    ports:
      - 127.0.0.1:8081:8081
      - 127.0.0.1:9092:9092
      - 127.0.0.1:9404:9404
    volumes:
      - kafka-data:/var/lib/kafka/data
      - ./seed.yaml:/seed.yaml:ro
      - ./schemas:/schemas:ro

  # Stands for your app: it starts once the broker is healthy, prints the decoded payments and ends.
  app:
    build: ../..
    command: consume payments -b kafka:29092 --registry http://schema-registry:8081
    depends_on:
      kafka:
        condition: service_healthy

volumes:
  kafka-data:
