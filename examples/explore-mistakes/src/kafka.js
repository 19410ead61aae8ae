import kafkajs from 'kafkajs';

const { Kafka, logLevel, Partitioners } = kafkajs;

export const createKafka = (clientId, brokers) =>
  new Kafka({ clientId, brokers, logLevel: logLevel.NOTHING });

export const createProducer = (kafka, options) =>
  kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner, ...options });

/** Starts a consumer whose group is named after its app, and returns the function that stops it. */
export async function consume(kafka, groupId, subscription, handle) {
  let isStopped = false;
  // A consumer that is disconnected while it recovers from an error would otherwise restart, and keep the process alive.
  const retry = { restartOnFailure: async () => !isStopped };
  const consumer = kafka.consumer({ groupId, maxWaitTimeInMs: 100, retry });
  await consumer.connect();
  await consumer.subscribe(subscription);
  await consumer.run({ eachMessage: ({ message }) => handle(String(message.key), String(message.value)) });
  return () => {
    isStopped = true;
    return consumer.disconnect();
  };
}
