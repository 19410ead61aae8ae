import { streamsGroupHandlers } from '../../../../src/api/streams-group/index.ts';
import type { ConfigInput } from '../../../../src/config/input.ts';
import { loadGroupType } from '../../../../src/coordinator/group/group-types.ts';
import { StreamsGroupDescribe } from '../../../../src/protocol/messages/streams-group-describe.ts';
import {
  StreamsGroupHeartbeat,
  type StreamsGroupHeartbeatResponse,
} from '../../../../src/protocol/messages/streams-group-heartbeat.ts';
import { type Fields, NO_TASKS, show } from '../../../../compat/scenarios/group/streams/threads.ts';
import { Fixture, GROUP, REBALANCE_MS, TestPeer } from '../fixture.ts';

/** The subtopology `x` reads the two partitions of `orders`, and has a store. */
export const TOPOLOGY = {
  subtopologies: [
    { subtopologyId: 'x', sourceTopics: ['orders'], stateChangelogTopics: [{ name: 'orders-changelog' }] },
  ],
};

export async function streamsFixture(input: ConfigInput): Promise<Fixture> {
  await loadGroupType('streams');
  const f = new Fixture(input);
  f.handlers = [...f.handlers, ...streamsGroupHandlers];
  f.image.apply({ kind: 'FeatureLevelRecord', body: { name: 'streams.version', featureLevel: 1 } });
  f.addTopic('orders-changelog', 2);
  return f;
}

export async function described(f: Fixture) {
  return (await f.call(StreamsGroupDescribe, { groupIds: [GROUP] })).groups[0]!;
}

/** Like a stream thread, it goes on running a revoked task until it has reported that it no longer owns it. */
export class TestThread {
  peer = new TestPeer();
  readonly fields: Fields;
  epoch = 0;
  owned = NO_TASKS;
  /** The tasks in every role that the thread may still have open, as `show` formats them. */
  inUse = new Set<string>();
  reply!: StreamsGroupHeartbeatResponse;
  readonly #f: Fixture;

  constructor(f: Fixture, memberId: string, fields: Fields = {}) {
    this.#f = f;
    this.fields = { memberId, processId: memberId, topology: TOPOLOGY, ...fields };
  }

  join(fields: Fields = {}) {
    this.owned = NO_TASKS;
    return this.beat({ ...this.fields, memberEpoch: 0, rebalanceTimeoutMs: REBALANCE_MS, ...fields });
  }

  /** Returns text such as "3: x0 (x1)", with the epoch and the tasks that the thread then owns. */
  async beat(fields: Fields = {}) {
    const { memberId, instanceId } = this.fields;
    const request = {
      groupId: GROUP,
      memberId,
      instanceId,
      memberEpoch: this.epoch,
      ...this.owned,
      ...fields,
    };
    if (request.activeTasks) this.inUse = new Set(show(this.owned).split(' '));
    this.reply = await this.#f.call(StreamsGroupHeartbeat, request, { peer: this.peer });
    const { errorCode, memberEpoch, activeTasks, standbyTasks, warmupTasks } = this.reply;
    if (errorCode) return `error ${errorCode}`;
    this.epoch = memberEpoch;
    if (activeTasks && standbyTasks && warmupTasks) this.owned = { activeTasks, standbyTasks, warmupTasks };
    if (memberEpoch < 0) [this.owned, this.inUse] = [NO_TASKS, new Set()];
    for (const task of show(this.owned).split(' ')) this.inUse.add(task);
    this.inUse.delete('');
    return `${memberEpoch}: ${show(this.owned)}`.trim();
  }
}
