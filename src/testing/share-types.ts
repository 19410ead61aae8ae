// These types are published, so this file may import only types that need nothing from Node.
import type { Bytes, DecodedRecord, DecodedValue, RecordPlace, StoredRecord } from './record-types.ts';

/** Kafka's group settings, by name. Null returns a setting to the broker's default. */
export interface GroupConfig {
  /** Where a share group starts in a partition. As in Kafka, the default is `'latest'`. */
  'share.auto.offset.reset'?: 'earliest' | 'latest' | `by_duration:${string}` | null | undefined;
  /** How often a record is delivered before it is archived. The default is 5. */
  'share.delivery.count.limit'?: number | null | undefined;
  /** How long a member may hold a record. The default is 30,000 ms. */
  'share.record.lock.duration.ms'?: number | null | undefined;
  /** The default is `'read_uncommitted'`. */
  'share.isolation.level'?: 'read_committed' | 'read_uncommitted' | null | undefined;
  /** The topic for dead letters. Its name must begin with `dlq.`, and it needs `errors.deadletterqueue.group.enable`. */
  'errors.deadletterqueue.topic.name'?: string | null | undefined;
  /** Whether a dead letter has the record's key and value. The default is false. */
  'errors.deadletterqueue.copy.record.enable'?: boolean | null | undefined;
  [name: string]: string | number | boolean | null | undefined;
}

/** The options of `shareConsumer()`. */
export interface ShareConsumerOptions {
  /** The topics to subscribe to. They must exist. */
  topics: readonly string[];
  /** Settings of the whole group, which are applied before the member joins, as by `configureGroup()`. */
  config?: GroupConfig | undefined;
  /** The client id that the group shows for this member. The default is `'ottla-kit'`. */
  clientId?: string | undefined;
}

/** The options of `take()`. */
export interface TakeOptions {
  /** The number of records to wait for. The default is 1. With 0, `take()` does not wait. */
  count?: number | undefined;
  /** The most records to take, if more than `count` are available. The default is `count`, and at least 1. */
  max?: number | undefined;
  /** How long to wait before rejecting with an explanation. The default is 4,000 ms. */
  timeoutMs?: number | undefined;
}

export interface Delivery {
  /** How often the group has been given this record. It is 1 the first time. */
  deliveryCount: number;
}

/** One record that `take()` has returned, or several. */
export type TakenRecords = Omit<RecordPlace, 'timestamp'> | readonly Omit<RecordPlace, 'timestamp'>[];

/**
 * A member of a share group (KIP-932). Each acknowledgement resolves once it is stored. It rejects if this member no
 * longer holds the record's lock. As in Kafka, a record below the group's start offset is ignored.
 */
export interface ShareConsumer {
  readonly memberId: string;
  /** Locks records of the partitions that are assigned to this member, and returns them by partition and offset. */
  take(options?: TakeOptions & { encoding?: 'utf8' | undefined }): Promise<(StoredRecord & Delivery)[]>;
  /** Takes records, with keys, values and headers as Buffers. */
  take(options: TakeOptions & { encoding: 'buffer' }): Promise<(StoredRecord<Bytes> & Delivery)[]>;
  /** Takes records, decoded as by `records()`. */
  take<Value = DecodedValue, Key = DecodedValue>(
    options: TakeOptions & { encoding: 'decoded' },
  ): Promise<(DecodedRecord<Value, Key> & Delivery)[]>;
  /** Marks the records as done. */
  accept(records: TakenRecords): Promise<void>;
  /** Gives the records back for another delivery. At the delivery limit they are archived instead. */
  release(records: TakenRecords): Promise<void>;
  /** Archives the records, and sends them to the group's dead-letter topic if it has one. */
  reject(records: TakenRecords): Promise<void>;
  /** Starts the time of the records' locks again. */
  renew(records: TakenRecords): Promise<void>;
  /** Releases the records that the member holds, and leaves the group. Closing the broker also ends the member. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}
