import { ResourceType } from '../../../src/metadata/image.ts';
import { AlterPartitionReassignments } from '../../../src/protocol/messages/alter-partition-reassignments.ts';
import { ElectLeaders } from '../../../src/protocol/messages/elect-leaders.ts';
import { DeleteRecords } from '../../../src/protocol/messages/delete-records.ts';
import { IncrementalAlterConfigs } from '../../../src/protocol/messages/incremental-alter-configs.ts';
import type { Client } from './client.ts';
import type { Ledger } from './ledger.ts';
import { TRIMMED } from './settings.ts';

/** An operator who keeps changing things. Each request is sent once, and may fail: the checks must hold either way. */
export class Admin {
  readonly #client: Client;
  readonly #ledgers: readonly Ledger[];

  readonly #leastReplicas: number | undefined;

  /**
   * Without `leastReplicas`, the operator reassigns no replicas. If it is 1, the operator also changes
   * min.insync.replicas.
   */
  constructor(client: Client, ledgers: readonly Ledger[], leastReplicas: number | undefined) {
    this.#leastReplicas = leastReplicas;
    this.#client = client;
    this.#ledgers = ledgers;
  }

  async act(): Promise<void> {
    const { dice } = this.#client.cluster.world;
    const ledger = dice.pick(this.#ledgers);
    if (ledger.topic === TRIMMED && !dice.oneIn(3)) await this.#deleteRecords(ledger);
    else if (dice.oneIn(2)) await this.#electPreferred(ledger);
    else if (this.#leastReplicas === 1 && dice.oneIn(3)) await this.#changeMinimum(ledger);
    else if (this.#leastReplicas) await this.#move(ledger, this.#leastReplicas);
  }

  async #electPreferred({ topic, index, name }: Ledger): Promise<void> {
    const { world, machines } = this.#client.cluster;
    const request = { electionType: 0, topicPartitions: [{ topic, partitions: [index] }] };
    world.trace?.(`elect the preferred leader of ${name}`);
    const reply = await this.#client.call(world.dice.pick(machines).id, ElectLeaders, 2, request);
    if (reply?.replicaElectionResults[0]?.partitionResult[0]?.errorCode === 0)
      world.tally.add('elections on request');
  }

  async #changeMinimum({ topic: resourceName }: Ledger): Promise<void> {
    const { world, machines } = this.#client.cluster;
    const value = String(world.dice.between(1, 3));
    world.trace?.(`set min.insync.replicas of ${resourceName} to ${value}`);
    const resources = [
      { resourceType: ResourceType.TOPIC, resourceName, configs: [{ name: 'min.insync.replicas', value }] },
    ];
    const reply = await this.#client.call(world.dice.pick(machines).id, IncrementalAlterConfigs, 1, {
      resources,
    });
    if (reply?.responses[0]?.errorCode === 0) world.tally.add('changes of min.insync.replicas');
  }

  /** Reassigns a partition to random brokers in a random order, or cancels its reassignment. */
  async #move({ topic: name, index: partitionIndex }: Ledger, leastReplicas: number): Promise<void> {
    const { world, machines } = this.#client.cluster;
    const { dice } = world;
    const spare = machines.map(({ id }) => id);
    const length = dice.oneIn(3) ? dice.between(leastReplicas, spare.length) : 3;
    const replicas = dice.oneIn(5)
      ? null
      : Array.from({ length }, () => spare.splice(dice.between(0, spare.length - 1), 1)[0]!);
    world.trace?.(`move ${name}-${partitionIndex} to ${JSON.stringify(replicas)}`);
    const topics = [{ name, partitions: [{ partitionIndex, replicas }] }];
    await this.#client.call(dice.pick(machines).id, AlterPartitionReassignments, 1, { topics });
  }

  async #deleteRecords(ledger: Ledger): Promise<void> {
    const { cluster } = this.#client;
    const { leader } = cluster.stateOf(ledger);
    if (leader < 0) return;
    const highWatermark = cluster.replicaOn(leader, ledger)?.highWatermark ?? 0;
    const offset = Math.max(0, highWatermark - cluster.world.dice.between(0, 6));
    ledger.deletableOffset = Math.max(ledger.deletableOffset, offset);
    cluster.world.trace?.(`delete ${ledger.name} before ${offset}`);
    const topics = [{ name: ledger.topic, partitions: [{ partitionIndex: ledger.index, offset }] }];
    await this.#client.call(leader, DeleteRecords, 2, { topics, timeoutMs: 300 });
  }
}
