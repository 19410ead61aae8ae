import type { CellName } from './cells/index.ts';

/** How to run a client's program, which speaks protocol/operations.ts. */
export interface Installed {
  readonly version: string;
  readonly command: string;
  readonly args: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
}

export interface Client {
  readonly name: string;
  /** The cells that it has no feature for. It must pass every other on Kafka. */
  readonly lacks: readonly CellName[];
  /** Fetches and builds what is missing. */
  install(): Promise<Installed>;
}
