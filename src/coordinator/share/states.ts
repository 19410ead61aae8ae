import type { BrokerConfig } from '../../config/broker-config.ts';
import type { ShareSnapshotValue } from '../../protocol/messages/share-state-records.ts';
import type { StateMachine } from '../runtime/state-machine.ts';
import { combineBatches } from './batches.ts';
import { type SharePartitionKey, shareKeyText } from './key.ts';
import type { ShareRecord } from './records.ts';

/** The start offset of a share-partition that has not been fetched yet. Its leader then applies the group's reset. */
export const NO_START_OFFSET = -1n;

export interface ShareState {
  readonly key: SharePartitionKey;
  /** The last snapshot, with all later updates applied. */
  readonly value: Readonly<ShareSnapshotValue>;
  /**
   * The highest leader epoch in any record. It fences former leaders of the partition. Initializing the state again
   * resets the epoch in `value`, but not this one.
   */
  readonly fencingLeaderEpoch: number;
  readonly updatesSinceSnapshot: number;
  /** The offset of the last snapshot in the log. A load needs no earlier record of this share-partition. */
  readonly snapshotOffset: number;
}

/** The share-partitions in one partition of `__share_group_state`. This matches Kafka's `ShareCoordinatorShard`. */
export class ShareStates implements StateMachine<ShareRecord> {
  readonly #config: BrokerConfig;
  readonly #byKey = new Map<string, ShareState>();

  constructor(config: BrokerConfig) {
    this.#config = config;
  }

  get commitTimeoutMs(): number {
    return this.#config.get('share.coordinator.write.timeout.ms');
  }

  get(key: SharePartitionKey): ShareState | undefined {
    return this.#byKey.get(shareKeyText(key));
  }

  all(): ShareState[] {
    return [...this.#byKey.values()];
  }

  apply({ kind, key, value }: ShareRecord, offset: number): void {
    const text = shareKeyText(key);
    if (value === null) return void this.#byKey.delete(text);
    const state = this.#byKey.get(text);
    const fencingLeaderEpoch = Math.max(state?.fencingLeaderEpoch ?? -1, value.leaderEpoch);
    if (kind === 'snapshot') {
      this.#byKey.set(text, {
        key,
        value: { ...value, stateBatches: combineBatches([], value.stateBatches, value.startOffset) },
        fencingLeaderEpoch,
        updatesSinceSnapshot: 0,
        snapshotOffset: offset,
      });
      return;
    }
    // If the snapshot before an update has been pruned, then a later snapshot or a tombstone follows in the log.
    if (!state) return;
    const startOffset = value.startOffset === NO_START_OFFSET ? state.value.startOffset : value.startOffset;
    this.#byKey.set(text, {
      ...state,
      value: {
        ...state.value,
        leaderEpoch: value.leaderEpoch === -1 ? state.value.leaderEpoch : value.leaderEpoch,
        startOffset,
        deliveryCompleteCount: value.deliveryCompleteCount,
        stateBatches: combineBatches(state.value.stateBatches, value.stateBatches, startOffset),
      },
      fencingLeaderEpoch,
      updatesSinceSnapshot: state.updatesSinceSnapshot + 1,
    });
  }
}
