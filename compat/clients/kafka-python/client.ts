import type { Client } from '../client.ts';
import { pythonProgram } from '../install.ts';

export const kafkaPython: Client = {
  name: 'kafka-python',
  lacks: ['KIP-848'],
  install: () => pythonProgram('kafka-python'),
};
