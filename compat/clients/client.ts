import type { CellName } from './cells/index.ts';
import type { Installed } from './install.ts';

export interface Client {
  readonly name: string;
  /** The cells for features that the client does not have. It must pass every other cell on Kafka. */
  readonly lacks: readonly CellName[];
  /** Fetches and builds what is missing. */
  install(): Promise<Installed>;
}
