/** Raw members of a Streams group, each on a connection of its own. A member is one stream thread. */
import type { Init } from '../../../../src/protocol/codec/schema.ts';
import { OffsetCommit } from '../../../../src/protocol/messages/offset-commit.ts';
import {
  type DescribedGroup,
  StreamsGroupDescribe,
} from '../../../../src/protocol/messages/streams-group-describe.ts';
import {
  StreamsGroupHeartbeat,
  type StreamsGroupHeartbeatRequest,
  type StreamsGroupHeartbeatResponse,
  type Subtopology,
  type TaskIds,
  type TopicPartition,
} from '../../../../src/protocol/messages/streams-group-heartbeat.ts';
import { assert } from '../../../harness/assert.ts';
import type { Connection } from '../../../harness/connection.ts';
import type { Context, Topic } from '../../../harness/context.ts';
import { configure, UNRECORDED } from '../consumer/consumers.ts';

export type Fields = Init<StreamsGroupHeartbeatRequest>;
export type Subtopologies = Init<Subtopology>[];
type Reply = StreamsGroupHeartbeatResponse;
type Tasks = Record<'activeTasks' | 'standbyTasks' | 'warmupTasks', TaskIds[]>;

/** With these settings no assignment is delayed, and the dev profile returns the same heartbeat interval as Kafka. */
export const PROMPT = {
  'streams.assignment.interval.ms': '0',
  'streams.heartbeat.interval.ms': '6000',
  'streams.initial.rebalance.delay.ms': '0',
};
export const NO_TASKS: Tasks = { activeTasks: [], standbyTasks: [], warmupTasks: [] };
export const UNCHANGED = { activeTasks: null, standbyTasks: null, warmupTasks: null };

const list = (tasks: readonly TaskIds[]): string[] =>
  tasks.flatMap(({ subtopologyId, partitions }) => partitions.map((each) => subtopologyId + each)).sort();

/** Formats tasks as in "x0 x1 (x2)", where the standby tasks are in parentheses. */
export function show({ activeTasks, standbyTasks }: Tasks): string {
  return [...list(activeTasks), ...list(standbyTasks).map((task) => `(${task})`)].join(' ');
}

/** Sorts the lists that Kafka fills from hash tables. A status detail may list topics in such an order too. */
export function sortedReply(reply: Reply): unknown {
  const byId = (tasks: TaskIds[] | null): unknown =>
    tasks?.toSorted((a, b) => a.subtopologyId.localeCompare(b.subtopologyId)) ?? null;
  const byTopic = (topics: TopicPartition[]): unknown =>
    topics.toSorted((a, b) => a.topic.localeCompare(b.topic));
  return {
    ...reply,
    status:
      reply.status?.map(({ statusCode, statusDetail }) => ({ statusCode, errorMessage: statusDetail })) ??
      null,
    activeTasks: byId(reply.activeTasks),
    standbyTasks: byId(reply.standbyTasks),
    partitionsByUserEndpoint:
      reply.partitionsByUserEndpoint
        ?.toSorted((a, b) => a.userEndpoint.port - b.userEndpoint.port)
        .map((each) => ({
          ...each,
          activePartitions: byTopic(each.activePartitions),
          standbyPartitions: byTopic(each.standbyPartitions),
        })) ?? null,
  };
}

export class Application {
  readonly t: Context;
  readonly id: string;
  /** The source topic of the subtopology `x`. */
  topic!: Topic;
  subtopologies: Subtopologies = [];
  #changeCount = 0;

  constructor(t: Context) {
    this.t = t;
    this.id = t.name('app');
  }

  /** The topology has one subtopology, `x`. It has a state store if `standbys` is given. */
  static async create(
    t: Context,
    partitions: number,
    standbys?: number,
    settings: Record<string, string> = PROMPT,
    topicLabel = 'x',
  ): Promise<Application> {
    const app = new Application(t);
    await configure(
      t,
      app.id,
      standbys === undefined ? settings : { ...settings, 'streams.num.standby.replicas': `${standbys}` },
    );
    app.topic = await app.addSubtopology('x', partitions, standbys !== undefined, topicLabel);
    return app;
  }

  /** Creates the subtopology's topics beforehand, so that the group is ready at its first heartbeat. */
  async addSubtopology(
    subtopologyId: string,
    partitions: number,
    isStateful: boolean,
    topicLabel = subtopologyId,
  ): Promise<Topic> {
    const changelogs = isStateful
      ? [await this.t.createTopic(`${subtopologyId}-changelog`, { partitions })]
      : [];
    const topic = await this.addTopic(topicLabel, partitions);
    this.subtopologies.push({
      subtopologyId,
      sourceTopics: [topic.name],
      stateChangelogTopics: changelogs.map(({ name }) => ({ name })),
    });
    return topic;
  }

  async addTopic(label: string, partitions: number): Promise<Topic> {
    const topic = await this.t.createTopic(label, { partitions });
    await this.awaitCoordinator();
    return topic;
  }

  /**
   * Kafka shows a metadata change before it passes it to the group coordinator. Once a later change is visible, the
   * coordinator has all earlier ones.
   */
  async awaitCoordinator(): Promise<void> {
    await configure(this.t, this.t.name(`after-${++this.#changeCount}`), PROMPT);
  }

  /** Sets the settings of this or another group, and waits until the coordinator has them. */
  async configure(groupId: string, settings: Record<string, string>): Promise<void> {
    await configure(this.t, groupId, settings);
    await this.awaitCoordinator();
  }

  /** The fields are sent in each of the thread's joins. By default the thread is alone in its process. */
  thread(memberId: string, fields: Fields = {}): Thread {
    return new Thread(this, memberId, { processId: memberId.toUpperCase(), ...fields });
  }

  async describe(version = 1): Promise<DescribedGroup> {
    return (await this.t.call(StreamsGroupDescribe, version, { groupIds: [this.id] })).groups[0]!;
  }

  /** Returns text such as "Stable 3 of 2", which is the state, the group epoch and the number of members. */
  async status(): Promise<string> {
    const { groupState, groupEpoch, members } = await this.describe();
    return `${groupState} ${groupEpoch} of ${members.length}`;
  }

  /** Waits until the group has this many members. The calls are not recorded. */
  async awaitSize(size: number): Promise<void> {
    const request = { groupIds: [this.id] };
    await this.t.main.callUntil(
      StreamsGroupDescribe,
      0,
      request,
      ({ groups }) => groups[0]?.members.length === size,
      UNRECORDED,
    );
  }

  /** The threads heartbeat in turn until nothing changes. Returns the tasks that each then owns. */
  async settle(...threads: Thread[]): Promise<string[]> {
    for (let before, after = ''; before !== after;) {
      before = after;
      for (const thread of threads) assert.doesNotMatch(await thread.beat(), /^error/);
      after = threads.map(({ epoch, owned }) => `${epoch} ${show(owned)}`).join();
    }
    return threads.map(({ owned }) => show(owned));
  }
}

/**
 * Its methods return text such as "3: x0 x1" for an epoch and tasks, "3" for an epoch alone, "3 status 1" for an epoch
 * and a status, or "error 25".
 */
export class Thread {
  readonly connection: Connection;
  readonly memberId: string;
  epoch = 0;
  owned = NO_TASKS;
  /** The last response without an error. */
  reply: Reply | undefined;
  readonly #app: Application;
  readonly #fields: Fields;

  constructor(app: Application, memberId: string, fields: Fields) {
    this.#app = app;
    this.#fields = fields;
    this.memberId = memberId;
    this.connection = app.t.connect(memberId);
  }

  join(fields: Fields = {}, version = 1): Promise<string> {
    const topology = { epoch: 0, subtopologies: this.#app.subtopologies };
    return this.beat(
      { memberEpoch: 0, rebalanceTimeoutMs: 60_000, topology, ...NO_TASKS, ...this.#fields, ...fields },
      version,
    );
  }

  /** Sends one heartbeat, which reports the last tasks as owned. */
  async beat(fields: Fields = {}, version = 1): Promise<string> {
    return this.#take(
      await this.connection.call(StreamsGroupHeartbeat, version, this.#request(fields), {
        view: sortedReply,
      }),
    );
  }

  /** Heartbeats until a response passes `isDone`. Only that response is recorded. */
  async beatUntil(isDone: (reply: Reply) => boolean): Promise<string> {
    return this.#take(
      await this.connection.callUntil(StreamsGroupHeartbeat, 1, this.#request({}), isDone, {
        view: sortedReply,
      }),
    );
  }

  leave(memberEpoch = -1, fields: Fields = {}): Promise<string> {
    return this.beat({ memberEpoch, ...UNCHANGED, ...fields });
  }

  /** Commits offsets, and returns each partition's error code. */
  async commit(
    partitions: number[],
    epoch = this.epoch,
    version = 9,
    topic = this.#app.topic,
  ): Promise<number[]> {
    const commits = partitions.map((partitionIndex) => ({ partitionIndex, committedOffset: epoch }));
    const { topics } = await this.connection.call(OffsetCommit, version, {
      groupId: this.#app.id,
      memberId: this.memberId,
      generationIdOrMemberEpoch: epoch,
      topics: [{ name: topic.name, topicId: topic.id, partitions: commits }],
    });
    return topics.flatMap((each) => each.partitions.map(({ errorCode }) => errorCode));
  }

  #request(fields: Fields): Fields {
    const { memberId, epoch: memberEpoch } = this;
    const { instanceId } = this.#fields;
    const endpointInformationEpoch = this.reply?.endpointInformationEpoch;
    return {
      groupId: this.#app.id,
      memberId,
      memberEpoch,
      instanceId,
      endpointInformationEpoch,
      ...this.owned,
      ...fields,
    };
  }

  #take(reply: Reply): string {
    const { errorCode, memberEpoch, activeTasks, standbyTasks, warmupTasks, status } = reply;
    if (errorCode !== 0) return `error ${errorCode}`;
    this.reply = reply;
    this.epoch = memberEpoch;
    let text = `${memberEpoch}`;
    if (activeTasks && standbyTasks && warmupTasks) {
      this.owned = { activeTasks, standbyTasks, warmupTasks };
      text = `${memberEpoch}: ${show(this.owned)}`.trim();
    }
    return status?.length ? `${text} status ${status.map(({ statusCode }) => statusCode).join()}` : text;
  }
}
