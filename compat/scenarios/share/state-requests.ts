/** Short forms of the five requests that brokers send to a share coordinator, for one share-partition. */
import type { StateRequest, StateResponse } from '../../../src/coordinator/share/persister.ts';
import type { Api, Init } from '../../../src/protocol/codec/schema.ts';
import { DeleteShareGroupState } from '../../../src/protocol/messages/delete-share-group-state.ts';
import { InitializeShareGroupState } from '../../../src/protocol/messages/initialize-share-group-state.ts';
import * as Summary from '../../../src/protocol/messages/read-share-group-state-summary.ts';
import * as Read from '../../../src/protocol/messages/read-share-group-state.ts';
import * as Write from '../../../src/protocol/messages/write-share-group-state.ts';
import type { Context } from '../../harness/context.ts';
import { COORDINATOR_NOT_READY } from '../../harness/target.ts';
import { UNRECORDED } from '../group/consumer/consumers.ts';
import { only } from '../support/requests.ts';
import { awaitShareCoordinators } from './members.ts';

/** The first and last offset, the delivery state and the delivery count. */
export type Batch = [first: number, last: number, state: number, count: number];

export interface Key {
  readonly groupId: string;
  readonly topicId: string;
  readonly partition: number;
}

export class SharePartition {
  readonly t: Context;
  readonly key: Key;

  constructor(t: Context, key: Key) {
    this.t = t;
    this.key = key;
  }

  static async create(t: Context): Promise<SharePartition> {
    const [groupId, topic] = [t.name('group'), await t.createTopic()];
    await awaitShareCoordinators(t, groupId, topic, 1);
    return new SharePartition(t, { groupId, topicId: topic.id, partition: 0 });
  }

  async initialize(stateEpoch: number, startOffset = -1): Promise<number> {
    return (await this.#call(InitializeShareGroupState, 0, { stateEpoch, startOffset })).errorCode;
  }

  read(leaderEpoch = 0): Promise<Read.PartitionResult> {
    return this.#call(Read.ReadShareGroupState, 0, { leaderEpoch });
  }

  async batches(): Promise<Batch[]> {
    return (await this.read()).stateBatches.map(
      ({ firstOffset, lastOffset, deliveryState, deliveryCount }) => [
        Number(firstOffset),
        Number(lastOffset),
        deliveryState,
        deliveryCount,
      ],
    );
  }

  async write(fields: Init<Write.PartitionData>, batches: Batch[] = [], version = 1): Promise<number> {
    const stateBatches = batches.map(([firstOffset, lastOffset, deliveryState, deliveryCount]) => ({
      firstOffset,
      lastOffset,
      deliveryState,
      deliveryCount,
    }));
    const data = { stateEpoch: 1, ...fields, stateBatches };
    return (await this.#call(Write.WriteShareGroupState, version, data)).errorCode;
  }

  /** Repeats a write without batches, and records none of the responses. */
  async writeMany(count: number, fields: Init<Write.PartitionData>): Promise<void> {
    const { groupId, topicId, partition } = this.key;
    const partitions = Array.from({ length: count }, () => ({ stateEpoch: 1, ...fields, partition }));
    await this.t.call(
      Write.WriteShareGroupState,
      1,
      { groupId, topics: [{ topicId, partitions }] },
      UNRECORDED,
    );
  }

  /** Waits until the partition of `__share_group_state` that holds the key is loaded. */
  async awaitCoordinator(): Promise<void> {
    const { groupId, topicId, partition } = this.key;
    await this.t.main.callUntil(
      Summary.ReadShareGroupStateSummary,
      0,
      { groupId, topics: [{ topicId, partitions: [{ partition }] }] },
      ({ results }) => !COORDINATOR_NOT_READY.includes(only(only(results).partitions).errorCode),
      UNRECORDED,
    );
  }

  summary(version = 1): Promise<Summary.PartitionResult> {
    return this.#call(Summary.ReadShareGroupStateSummary, version, {});
  }

  async delete(): Promise<number> {
    return (await this.#call(DeleteShareGroupState, 0, {})).errorCode;
  }

  async #call<Data, Result>(
    api: Api<StateRequest<Data>, StateResponse<Result>>,
    version: number,
    data: Init<NoInfer<Data>> & object,
  ): Promise<Result> {
    const { groupId, topicId, partition } = this.key;
    const request = { groupId, topics: [{ topicId, partitions: [{ ...data, partition }] }] };
    return only(only((await this.t.call(api, version, request)).results).partitions);
  }
}
