import { Kafka, logLevel } from 'kafkajs';

// As in many apps, the address is read once, when this module is imported.
export const kafka = new Kafka({
  clientId: 'billing',
  brokers: process.env.KAFKA_BROKERS.split(','),
  logLevel: logLevel[process.env.KAFKA_LOG_LEVEL ?? 'INFO'],
});
