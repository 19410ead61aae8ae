# In the style of bitnami/kafka: users whose passwords are a secret, and a volume above the data directory.
services:
  kafka:
    image: ${IMAGE}
    user: '1001'
    environment:
      - KAFKA_CFG_NODE_ID=0
      - KAFKA_CFG_PROCESS_ROLES=controller,broker
      - KAFKA_CFG_CONTROLLER_QUORUM_VOTERS=0@kafka:9093
      - KAFKA_CFG_CONTROLLER_LISTENER_NAMES=CONTROLLER
      - KAFKA_CFG_LISTENERS=PLAINTEXT://:9092,CONTROLLER://:9093,CLIENT://:9094
      - KAFKA_CFG_ADVERTISED_LISTENERS=PLAINTEXT://kafka:9092,CLIENT://localhost:${PORT}
      - KAFKA_CFG_LISTENER_SECURITY_PROTOCOL_MAP=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,CLIENT:SASL_PLAINTEXT
      - KAFKA_CLIENT_USERS=ann,bob
      - KAFKA_CLIENT_PASSWORDS_FILE=/run/secrets/passwords
      - ALLOW_PLAINTEXT_LISTENER=yes
    secrets:
      - passwords
    ports:
      - 127.0.0.1:${PORT}:9094
    volumes:
      - data:/bitnami
    healthcheck:
      test: [CMD, kafka-topics.sh, --bootstrap-server, 'localhost:9092', --list]
      interval: 1s
      retries: 120

  init:
    image: ${IMAGE}
    command: bash -c '/opt/bitnami/kafka/bin/kafka-topics.sh --create --if-not-exists --topic orders --partitions 3 --bootstrap-server kafka:9092'
    depends_on:
      kafka:
        condition: service_healthy

secrets:
  passwords:
    file: bitnami-passwords.txt

volumes:
  data:
