import type { Client } from '../client.ts';
import { goProgram } from '../install.ts';

export const kafkaGo: Client = {
  name: 'kafka-go',
  lacks: ['KIP-848', 'idempotence', 'transactions', 'offsets in a transaction', 'fencing'],
  install: () => goProgram('kafka-go', 'github.com/segmentio/kafka-go'),
};
