import kafkajs from 'kafkajs';

const { Kafka, logLevel, Partitioners } = kafkajs;

export const createKafka = (clientId, brokers) =>
  new Kafka({ clientId, brokers, logLevel: logLevel.NOTHING });

export const createProducer = (kafka, options) =>
  kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner, ...options });

/** Starts a consumer whose group is named after its app, and returns the function that stops it. */
export async function consume(kafka, groupId, subscription, handle) {
  const consumer = kafka.consumer({ groupId, maxWaitTimeInMs: 100 });
  await consumer.connect();
  await consumer.subscribe(subscription);
  await consumer.run({ eachMessage: ({ message }) => handle(String(message.key), String(message.value)) });
  return () => consumer.disconnect();
}
