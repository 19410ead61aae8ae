/**
 * What the cells ask of a client's program, in any language.
 *
 * A program gets the broker's `host:port` as its argument. It reads a request a line, `{"op": "send", ...fields}`, and
 * answers each in turn with a line, `{"result": ...}` or `{"error": "..."}`. It ends when its input does. It checks
 * nothing, and leaves out the operations that its client lacks.
 */
import type { Compression } from '../../../src/protocol/compression/index.ts';

export interface Message {
  readonly key: string;
  readonly value: string;
  readonly headers: Readonly<Record<string, string>>;
}

export interface Received extends Message {
  readonly partition: number;
  readonly offset: number;
}

export interface Settings {
  readonly codec: Compression;
  readonly idempotent: boolean;
  /** The transactional id, which is empty for a producer without transactions. */
  readonly transactionalId: string;
  /**
   * The group id, which is empty if there is no consumer. A consumer starts at the group's committed offsets, or else
   * at the earliest, and commits only when told to.
   */
  readonly group: string;
  /** The topic that the consumer subscribes to. */
  readonly topic: string;
  readonly groupProtocol: 'classic' | 'consumer';
  readonly readCommitted: boolean;
}

export interface Operations {
  /** Creates a producer, and also a consumer if the settings name a group. */
  open(settings: Settings): void;
  /** Leaves the group. Another `open` may follow. */
  close(): void;
  /** Partitions by key, and waits for the acknowledgements. */
  send(request: { topic: string; messages: readonly Message[] }): void;
  /** Waits briefly for records. */
  poll(): Received[];
  /** Commits what `poll` has returned. */
  commit(): void;
  begin(): void;
  /** Ends the transaction. What `poll` has returned is first added to it as the group's offsets. */
  end(request: { commit: boolean }): void;

  createTopic(request: { topic: string; partitions: number }): void;
  listTopics(): string[];
  countPartitions(request: { topic: string }): number;
  growTopic(request: { topic: string; partitions: number }): void;
  deleteTopic(request: { topic: string }): void;
  setConfig(request: { topic: string; name: string; value: string }): void;
  getConfig(request: { topic: string; name: string }): string;
  listGroups(): string[];
  describeGroup(request: { group: string }): { state: string; members: number };
  deleteGroup(request: { group: string }): void;
}
