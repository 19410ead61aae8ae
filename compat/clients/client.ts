import type { CellName } from './cells/index.ts';
import type { Installed } from './install.ts';

export interface Client {
  readonly name: string;
  /** The cells that it has no feature for. It must pass every other on Kafka. */
  readonly lacks: readonly CellName[];
  /** Fetches and builds what is missing. */
  install(): Promise<Installed>;
}
