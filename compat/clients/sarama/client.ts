import type { Client } from '../client.ts';
import { goProgram } from '../install.ts';

export const sarama: Client = {
  name: 'sarama',
  lacks: ['KIP-848'],
  install: () => goProgram('sarama', 'github.com/IBM/sarama'),
};
