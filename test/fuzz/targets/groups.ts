/** What requests about share groups and Streams groups must name to get past their first checks. */
import { ResourceType } from '../../../src/metadata/image.ts';
import { IncrementalAlterConfigs } from '../../../src/protocol/messages/incremental-alter-configs.ts';
import { Produce } from '../../../src/protocol/messages/produce.ts';
import { ShareFetch } from '../../../src/protocol/messages/share-fetch.ts';
import { ShareGroupHeartbeat } from '../../../src/protocol/messages/share-group-heartbeat.ts';
import { StreamsGroupHeartbeat } from '../../../src/protocol/messages/streams-group-heartbeat.ts';
import { encodeRequest } from '../../../src/protocol/frames.ts';
import { soundBatch } from '../batches.ts';
import type { Dice } from '../../../compat/harness/dice.ts';
import type { Subject, Wire } from '../subject.ts';

const [SHARE_GROUP, STREAMS_GROUP, MEMBER_ID] = ['share', 'app', 'live'];
const TOPOLOGY = {
  subtopologies: [
    { subtopologyId: '0', sourceTopics: ['a'], stateChangelogTopics: [{ name: 'app-changelog' }] },
  ],
};
const NO_TASKS = { activeTasks: [], standbyTasks: [], warmupTasks: [] };

/** One member of a share group with its session and its locks, and one of a Streams group, as replies have told of them. */
export class LiveGroups {
  readonly #epochs = { [SHARE_GROUP]: 0, [STREAMS_GROUP]: 0 };
  #topicId: string | undefined;
  /** The share session ends with this connection. */
  #wire: Wire | undefined;
  #sessionEpoch = 0;
  #acquiredOffset = 0;

  /** Joins both groups again, and opens a share session that has records to acquire. */
  async renew(subject: Subject, dice: Dice): Promise<void> {
    const configs = [
      { name: 'share.auto.offset.reset', value: 'earliest' },
      { name: 'share.isolation.level', value: dice.pick(['read_committed', 'read_uncommitted']) },
      { name: 'errors.deadletterqueue.topic.name', value: 'dlq.a' },
      { name: 'errors.deadletterqueue.copy.record.enable', value: 'true' },
    ];
    const resources = [{ resourceType: ResourceType.GROUP, resourceName: SHARE_GROUP, configs }];
    await subject.call(IncrementalAlterConfigs, 1, { resources });
    const topicData = [{ name: 'a', partitionData: [{ index: 0, records: soundBatch(dice) }] }];
    await subject.call(Produce, 9, { acks: 1, topicData });

    const ids = { groupId: SHARE_GROUP, memberId: MEMBER_ID };
    const joining = { ...ids, subscribedTopicNames: ['a'] };
    this.learn(ShareGroupHeartbeat.name, await subject.call(ShareGroupHeartbeat, 1, joining));
    const streams = {
      ...ids,
      ...NO_TASKS,
      groupId: STREAMS_GROUP,
      rebalanceTimeoutMs: 10_000,
      processId: 'p',
    };
    const joined = await subject.call(StreamsGroupHeartbeat, 0, { ...streams, topology: TOPOLOGY });
    this.learn(StreamsGroupHeartbeat.name, joined);

    this.#wire?.close();
    this.#wire = subject.dial();
    const topics = [{ topicId: this.#topicId, partitions: [{ partitionIndex: 0 }] }];
    const header = { version: 2, correlationId: 1, clientId: 'fuzz' };
    this.#wire.write(encodeRequest(ShareFetch, header, { ...ids, topics }));
    await subject.replyOn(this.#wire);
    this.#sessionEpoch = 1;
  }

  /** Returns what the response shows that the request has reached, if it got past the first checks. */
  learn(apiName: string, response): string | undefined {
    if (response?.errorCode !== 0) return undefined;
    if (apiName === ShareGroupHeartbeat.name || apiName === StreamsGroupHeartbeat.name) {
      const isShare = apiName === ShareGroupHeartbeat.name;
      if (response.memberId === MEMBER_ID)
        this.#epochs[isShare ? SHARE_GROUP : STREAMS_GROUP] = Math.max(0, response.memberEpoch);
      this.#topicId = response.assignment?.topicPartitions[0]?.topicId ?? this.#topicId;
      return `heartbeat in a ${isShare ? 'share' : 'Streams'} group`;
    }
    if (apiName !== 'ShareFetch' && apiName !== 'ShareAcknowledge') return undefined;
    this.#sessionEpoch++;
    const partitions = response.responses.flatMap((topic) => topic.partitions);
    const [acquired] = partitions.flatMap(({ acquiredRecords = [] }) => acquiredRecords);
    if (acquired) this.#acquiredOffset = Number(acquired.firstOffset);
    if (acquired) return 'acquired records';
    const isAcknowledged =
      apiName === 'ShareAcknowledge' && partitions.some(({ errorCode }) => errorCode === 0);
    return isAcknowledged ? 'acknowledged records' : undefined;
  }

  /** By field name, for one request. These rules also give the values of lists and structures. */
  rules(dice: Dice, apiName: string): [RegExp, () => unknown][] {
    const groupId = /Share/.test(apiName) ? SHARE_GROUP : /Streams/.test(apiName) ? STREAMS_GROUP : undefined;
    if (groupId === undefined || dice.oneIn(8)) return [];
    const isJoining = dice.oneIn(5);
    const offset = this.#acquiredOffset + dice.below(2);
    const isRenewal = dice.oneIn(6);
    const acknowledgement = {
      firstOffset: offset,
      lastOffset: offset,
      acknowledgeTypes: [dice.below(isRenewal ? 5 : 4)],
    };
    const tasks = () =>
      isJoining || dice.oneIn(2) ? [] : [{ subtopologyId: '0', partitions: [dice.below(3)] }];
    const owned = isJoining || dice.oneIn(2) ? tasks : () => null;
    return [
      [/^groupIds?$/, () => groupId],
      [/^memberId$/, () => (isJoining && apiName.endsWith('Heartbeat') ? dice.pick(['m', 'n']) : MEMBER_ID)],
      [/^memberEpoch$/, () => (isJoining ? 0 : dice.oneIn(20) ? -1 : this.#epochs[groupId])],
      [/^shareSessionEpoch$/, () => (dice.oneIn(30) ? dice.pick([0, -1]) : this.#sessionEpoch)],
      [/^topicId$/, () => this.#topicId],
      [/^(topicName|sourceTopics)$/, () => dice.pick(['a', 'a', 'b', 'd'])],
      [/^(partition|partitionIndex)$/, () => Number(dice.oneIn(5))],
      [
        /^acknowledgementBatches$/,
        () => (dice.oneIn(4) ? undefined : dice.oneIn(3) ? [] : [acknowledgement]),
      ],
      [/^(firstOffset|lastOffset|startOffset)$/, () => offset + dice.below(3)],
      [/^(acknowledgeTypes|deliveryState|deliveryCount|stateEpoch|leaderEpoch)$/, () => dice.below(5)],
      [/^isRenewAck$/, () => isRenewal],
      [
        /^(maxWaitMs|minBytes|maxBytes|maxRecords|batchSize)$/,
        () => (isRenewal ? 0 : dice.pick([0, 1, 2, 500, 500])),
      ],
      [/^shareAcquireMode$/, () => dice.below(2)],
      [/^forgottenTopicsData$/, () => (dice.oneIn(10) ? undefined : [])],
      [/^topology$/, () => (!isJoining ? null : dice.oneIn(2) ? TOPOLOGY : undefined)],
      [/^(active|standby|warmup)Tasks$/, owned],
      [/^subtopologyId$/, () => dice.pick(['0', '0', '1'])],
      [/^sourceTopicRegex$/, () => []],
      [/^processId$/, () => dice.pick(['p', 'q'])],
    ];
  }
}
