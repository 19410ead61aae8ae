import type { Client } from './client.ts';
import { confluentKafka } from './confluent-kafka/client.ts';
import { franzGo } from './franz-go/client.ts';
import { java } from './java/client.ts';
import { kafkaGo } from './kafka-go/client.ts';
import { kafkaPython } from './kafka-python/client.ts';
import { kafkajs } from './kafkajs/client.ts';
import { kcat } from './kcat/client.ts';
import { platformatic } from './platformatic/client.ts';
import { sarama } from './sarama/client.ts';

export const GO_CLIENTS: readonly Client[] = [franzGo, sarama, kafkaGo];

export const CLIENTS: readonly Client[] = [
  kafkajs,
  platformatic,
  java,
  kcat,
  confluentKafka,
  kafkaPython,
  ...GO_CLIENTS,
];
