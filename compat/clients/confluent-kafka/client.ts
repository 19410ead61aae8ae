import type { Client } from '../client.ts';
import { pythonProgram } from '../install.ts';

export const confluentKafka: Client = {
  name: 'confluent-kafka',
  lacks: [],
  install: () => pythonProgram('confluent-kafka'),
};
