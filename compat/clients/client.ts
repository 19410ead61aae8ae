import type { Compression } from '../../src/protocol/compression/index.ts';

/** A Kafka client, driven as its users drive it. A record is a line: its key, a colon, and its value. */
export interface Client {
  readonly name: string;
  readonly codecs: readonly Compression[];
  produce(server: string, topic: string, codec: Compression, lines: readonly string[]): Promise<void>;
  /** Joins the group, reads that many records from its committed offsets or else the start, commits, and leaves. */
  consume(server: string, topic: string, group: string, count: number): Promise<string[]>;
}
