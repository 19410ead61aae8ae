import assert from 'node:assert/strict';
import { joinChunks } from '../../../src/host/disk.ts';
import { NO_LEADER, type PartitionState } from '../../../src/metadata/image.ts';
import { batchesIn } from '../../../src/protocol/records/batch.ts';
import type { Partition } from '../../../src/replica/partition.ts';
import type { Machine, SimulatedCluster } from './cluster.ts';
import { checkShown } from './consumers.ts';
import type { Ledger } from './ledger.ts';

const MAX_BYTES = 1 << 20;

/** Inspects every replica of one partition after every step of the simulation, and compares it with the ledger. */
export class Watch {
  protected readonly cluster: SimulatedCluster;
  protected readonly ledger: Ledger;
  /** For each node id, the replica in its current process, and the offset up to which it has been compared. */
  readonly #seen: ({ replica: Partition; offset: number } | undefined)[] = [];
  /** For each node id, the replica's high watermark when it was last inspected. */
  readonly #heldOffsets: number[] = [];
  #state: PartitionState;

  constructor(cluster: SimulatedCluster, ledger: Ledger) {
    this.cluster = cluster;
    this.ledger = ledger;
    this.#state = cluster.stateOf(ledger);
  }

  look(): void {
    const [cluster, ledger] = [this.cluster, this.ledger];
    const state = cluster.stateOf(ledger);
    if (state !== this.#state) this.#count(this.#state, (this.#state = state));
    for (const machine of cluster.machines) {
      const replica = machine.node?.replicas.hosted(state.topicId, ledger.index);
      if (replica && !replica.log.isClosed) this.lookAt(machine, replica);
      else if (!state.replicas.includes(machine.id)) this.#heldOffsets[machine.id] = 0;
    }
  }

  /**
   * Says what has not settled yet. Returns undefined once the ISR is full and every replica's last stable offset is at
   * the end of the ledger.
   */
  unsettled(): string | undefined {
    const { name } = this.ledger;
    const { replicas, isr, leader, addingReplicas, removingReplicas } = this.#state;
    if (isr.length < replicas.length || leader === NO_LEADER)
      return `the ISR of ${name} stays at [${isr.join()}]`;
    if (addingReplicas.length + removingReplicas.length > 0) return `the reassignment of ${name} never ends`;
    const { endOffset } = this;
    for (const { id } of this.cluster.machines) {
      const replica = this.cluster.replicaOn(id, this.ledger);
      if (!replica !== !replicas.includes(id)) return `node ${id} does not follow the assignment of ${name}`;
      if (replica && (replica.log.endOffset !== endOffset || replica.lastStableOffset !== endOffset))
        return `${name} on node ${id} stays stable to ${replica.lastStableOffset} of ${replica.log.endOffset}, with ${endOffset} committed`;
    }
    return undefined;
  }

  /**
   * Reads each replica again from its log start offset, as a `read_committed` consumer would if that replica were the
   * leader.
   */
  audit(): void {
    const ledger = this.ledger;
    for (const id of this.#state.replicas) {
      const { log } = this.cluster.replicaOn(id, ledger)!;
      const limits = { maxOffset: log.endOffset, maxBytes: MAX_BYTES, minOneBatch: true };
      let offset = log.startOffset;
      for (let read; (read = log.read(offset, limits, true));)
        offset = checkShown(`node ${id}`, ledger, offset, joinChunks([read.range]), read.aborted);
      ledger.checkGap(`node ${id}`, offset, ledger.endOffset);
    }
  }

  protected get endOffset(): number {
    return this.ledger.endOffset;
  }

  protected lookAt({ id, node, process, fate }: Machine, replica: Partition): void {
    const [ledger, { log, highWatermark }] = [this.ledger, replica];
    let seen = this.#seen[id];
    if (seen?.replica !== replica) {
      seen = this.#seen[id] = { replica, offset: 0 };
      ledger.recoveredOffset = Math.max(ledger.recoveredOffset, log.endOffset);
      if (fate === 'power cut' && log.endOffset < this.#heldOffsets[id]!)
        this.cluster.world.tally.add('replicas that lost committed records in a power cut');
    }
    this.#heldOffsets[id] = highWatermark;
    if (replica.isLeader && id !== this.#state.leader) ledger.deposedLeaderMs = process!.host.clock.nowMs();
    if (log.startOffset > ledger.deletedOffset) {
      const limit = Math.min(ledger.deletableOffset, ledger.endOffset);
      assert(log.startOffset <= limit, `node ${id} has deleted ${ledger.name} up to ${log.startOffset}`);
      ledger.deletedOffset = log.startOffset;
    }
    seen.offset = Math.max(log.startOffset, Math.min(seen.offset, highWatermark));
    while (seen.offset < highWatermark) {
      const read = log.read(seen.offset, {
        maxOffset: highWatermark,
        maxBytes: MAX_BYTES,
        minOneBatch: true,
      });
      // Compaction may have removed all records up to the high watermark. The next batch will show whether that was
      // allowed.
      if (!read) break;
      for (const batch of batchesIn(joinChunks([read.range]))) {
        ledger.admit(process!.name, seen.offset, batch);
        seen.offset = batch.lastOffset + 1;
      }
    }
    const keptOffset = log.config.flushMessages === 1 ? log.recoveryPoint : log.endOffset;
    if (keptOffset >= ledger.endOffset) return;
    const { isr, eligibleLeaderReplicas } = this.#state;
    const mayLead = isr.includes(id) || eligibleLeaderReplicas?.includes(id);
    if (mayLead && this.cluster.image.brokers.get(id)?.brokerEpoch === node!.controller.brokerEpoch)
      assert.fail(
        `node ${id} may lead ${ledger.name}, but lacks the committed records from ${keptOffset} on`,
      );
  }

  #count(before: PartitionState, state: PartitionState): void {
    const { tally, trace } = this.cluster.world;
    const { leader, leaderEpoch, isr, eligibleLeaderReplicas: eligible, replicas } = state;
    trace?.(
      `${this.ledger.name} on [${replicas.join()}]: leader ${leader} in epoch ${leaderEpoch}, ISR [${isr.join()}], eligible [${eligible?.join() ?? ''}]`,
    );
    if (before.replicas.some((id) => !replicas.includes(id))) tally.add('replicas moved away');
    if (before.isr.some((id) => !isr.includes(id))) tally.add('ISR shrinks');
    if (leader === before.leader && isr.some((id) => !before.isr.includes(id))) tally.add('ISR growths');
    if (leader === before.leader || leader === NO_LEADER) return;
    tally.add('elections');
    if (before.eligibleLeaderReplicas?.includes(leader))
      tally.add('elections of an eligible replica outside the ISR');
    else if (before.lastKnownElr?.includes(leader)) tally.add('elections of the last known leader');
    else if (!before.isr.includes(leader)) tally.add('unclean elections');
  }
}
