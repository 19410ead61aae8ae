# In the style of wurstmeister/kafka: commands in variables, topics to create, and a data path with the host name in it.
services:
  kafka:
    image: ${IMAGE}
    environment:
      HOSTNAME_COMMAND: hostname -i | cut -d' ' -f1
      PORT_COMMAND: echo ${PORT}
      KAFKA_ZOOKEEPER_CONNECT: zookeeper:2181
      KAFKA_LISTENERS: INSIDE://:9092,OUTSIDE://:9094
      KAFKA_ADVERTISED_LISTENERS: INSIDE://_{HOSTNAME_COMMAND}:9092,OUTSIDE://localhost:_{PORT_COMMAND}
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CREATE_TOPICS: orders:3:1:delete --config=retention.ms=4500000,users:1:1:compact
    ports:
      - 127.0.0.1:${PORT}:9094
    volumes:
      - ${SCRATCH}/kafka:/kafka
    healthcheck:
      test: netstat -lnt | grep -q :9092
      interval: 1s
      retries: 120

  init:
    image: ${IMAGE}
    command: sh -c '$$KAFKA_HOME/bin/kafka-topics.sh --bootstrap-server kafka:9092 --describe --topic orders | grep retention.ms=4500000'
    depends_on:
      kafka:
        condition: service_healthy
