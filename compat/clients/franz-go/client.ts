import type { Client } from '../client.ts';
import { goProgram } from '../install.ts';

export const franzGo: Client = {
  name: 'franz-go',
  lacks: [],
  install: () => goProgram('franz-go', 'github.com/twmb/franz-go'),
};
