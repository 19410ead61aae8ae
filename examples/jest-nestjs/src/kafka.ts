import { type KafkaOptions, Transport } from '@nestjs/microservices';
import { Partitioners } from 'kafkajs';

// Module decorators take this as they are imported, so a test must set the variable before that.
export const kafka = {
  transport: Transport.KAFKA,
  options: {
    client: { brokers: (process.env.KAFKA_BROKERS ?? 'localhost:9092').split(',') },
    consumer: { groupId: 'shipping' },
    producer: { createPartitioner: Partitioners.DefaultPartitioner },
  },
} satisfies KafkaOptions;
