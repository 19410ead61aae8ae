/** Tests the controller's decisions against a MetadataImage, without a running broker. */
import { describe, expect, test } from 'vitest';
import { resolveConfig } from '../../src/config/resolve.ts';
import { decideIncrementalAlterConfigs } from '../../src/controller/alter-configs.ts';
import { alterPartition } from '../../src/controller/alter-partition.ts';
import { createPartitions } from '../../src/controller/create-partitions.ts';
import { createTopics } from '../../src/controller/create-topics.ts';
import {
  electLeaders,
  electLeadersForOfflinePartitions,
  electPreferredLeaders,
} from '../../src/controller/elect-leaders.ts';
import { fenceBroker, processBrokerHeartbeat, registerBroker } from '../../src/controller/cluster-control.ts';
import { alterReassignments, listReassignments } from '../../src/controller/reassignments.ts';
import { updateFeatures } from '../../src/controller/update-features.ts';
import { realRandom } from '../../src/host/random.ts';
import { ELIGIBLE_LEADERS_FEATURE } from '../../src/metadata/features.ts';
import { MetadataImage, ResourceType } from '../../src/metadata/image.ts';
import { metadataFormat, metadataRecord } from '../../src/metadata/records.ts';
import { encodeSnapshot } from '../../src/metadata/snapshot.ts';
import { errorNameOf } from '../../src/protocol/errors.ts';
import { batchesIn } from '../../src/protocol/records/batch.ts';
import { randomUuid } from '../../src/protocol/uuid.ts';
import { keptLog } from '../support/fixtures.ts';

const config = resolveConfig({ brokers: 3 });
const rules = { config, nodeId: 0, random: realRandom, foldsCase: false, logger: keptLog().logger };
const [MIN_ISR, UNCLEAN] = ['min.insync.replicas', 'unclean.leader.election.enable'];

/** Creates a cluster of brokers 1 to 4, or of one broker for each rack. Its topic `t` has one partition on `replicas`. */
function world(replicas, settings = {}, { racks = [null, null, null, null], hasEligible = true } = {}) {
  const image = new MetadataImage();
  let offset = 0;
  const commit = ({ records = [], reply }) => {
    // Each record is encoded and decoded, so a test fails if a field does not fit the record's version.
    for (const record of records) image.apply(metadataFormat.decode(metadataFormat.encode(record)));
    offset += records.length;
    config.applyDynamicSettings(image.brokerSettings(0));
    return reply;
  };
  const feature = (name, featureLevel) =>
    commit({ records: [metadataRecord('FeatureLevelRecord', { name, featureLevel })] });
  const epochOf = (id) => image.brokers.get(id)?.brokerEpoch;
  const state = () => image.topic('t').partitions[0];
  const beat = (brokerId, fields) =>
    commit(
      processBrokerHeartbeat(image, config, {
        brokerId,
        brokerEpoch: epochOf(brokerId),
        currentMetadataOffset: offset,
        ...fields,
      }),
    );
  const w = {
    image,
    commit,
    feature,
    epochOf,
    state,
    beat,
    start(brokerId, { isClean = false } = {}) {
      const [incarnationId, logDirs] = [randomUuid(realRandom), [`${'A'.repeat(19)}B${brokerId}A`]];
      const previousBrokerEpoch = isClean ? epochOf(brokerId) : -1n;
      const request = { brokerId, incarnationId, logDirs, rack: racks[brokerId - 1], previousBrokerEpoch };
      commit(registerBroker(image, config, request, offset));
      beat(brokerId);
    },
    fence: (...ids) =>
      ids.forEach((id) => commit({ records: fenceBroker(image, config, image.brokers.get(id)) })),
    create(name, numPartitions, replicationFactor, more) {
      const topic = { name, numPartitions, replicationFactor, assignments: [], configs: [], ...more };
      const [{ errorCode }] = commit(createTopics(image, { topics: [topic] }, rules)).topics;
      return errorCode ? errorNameOf(errorCode) : w.placed(name);
    },
    placed: (name) => image.topic(name).partitions.map((each) => each.replicas.join('')),
    set(name, value, resourceType = ResourceType.TOPIC) {
      const resourceName = resourceType === ResourceType.TOPIC ? 't' : '';
      const resources = [{ resourceType, resourceName, configs: [{ name, value, configOperation: 0 }] }];
      expect(
        commit(decideIncrementalAlterConfigs(image, { resources }, rules)).responses[0].errorCode,
      ).toBeUndefined();
    },
    propose(isr, { brokerId = state().leader, epochs = {}, ...fields } = {}) {
      const { topicId, leaderEpoch, partitionEpoch } = state();
      const newIsrWithEpochs = isr.map((id) => ({ brokerId: id, brokerEpoch: epochs[id] ?? epochOf(id) }));
      const wanted = {
        partitionIndex: 0,
        leaderEpoch,
        partitionEpoch,
        leaderRecoveryState: 0,
        newIsrWithEpochs,
        ...fields,
      };
      const request = {
        brokerId,
        brokerEpoch: epochOf(brokerId),
        topics: [{ topicId, partitions: [wanted] }],
      };
      return errorNameOf(commit(alterPartition(image, config, request)).topics[0].partitions[0].errorCode);
    },
    elect(electionType, topicPartitions = [{ topic: 't', partitions: [0] }]) {
      const [{ partitionResult }] = commit(
        electLeaders(image, config, { electionType, topicPartitions }),
      ).replicaElectionResults;
      return partitionResult.map(({ errorCode }) => errorNameOf(errorCode)).join();
    },
    move(target, allowReplicationFactorChange = true) {
      const topics = [{ name: 't', partitions: [{ partitionIndex: 0, replicas: target }] }];
      const { responses } = commit(
        alterReassignments(image, config, { topics, allowReplicationFactorChange }),
      );
      return errorNameOf(responses[0].partitions[0].errorCode ?? 0);
    },
    /** Formats the leader, replicas, ISR, and adding and removing replicas, as in "1 of 312 isr 12 +3 -2". */
    shown() {
      const {
        leader,
        replicas: all,
        isr,
        addingReplicas,
        removingReplicas,
        eligibleLeaderReplicas,
        lastKnownElr,
      } = state();
      const lists = {
        'of ': all,
        'isr ': isr,
        '+': addingReplicas,
        '-': removingReplicas,
        'elr ': eligibleLeaderReplicas,
        'last ': lastKnownElr,
      };
      const parts = Object.entries(lists).flatMap(([label, ids]) =>
        ids?.length ? label + ids.join('') : [],
      );
      return [
        leader < 0 ? 'none' : leader,
        ...parts,
        ...(state().leaderRecoveryState ? ['unclean'] : []),
      ].join(' ');
    },
  };
  feature('metadata.version', 25);
  feature(ELIGIBLE_LEADERS_FEATURE, Number(hasEligible));
  racks.forEach((_, index) => w.start(index + 1));
  const configs = Object.entries(settings).map(([name, value]) => ({ name, value }));
  if (replicas) w.create('t', -1, -1, { assignments: [{ partitionIndex: 0, brokerIds: replicas }], configs });
  return w;
}

describe('broker fencing and unfencing', () => {
  test('the first replica in sync takes over, and only a new leader starts an epoch', () => {
    const w = world([1, 2, 3]);
    w.fence(2);
    expect([w.shown(), w.state().leaderEpoch]).toEqual(['1 of 123 isr 13', 0]);
    w.start(2);
    w.fence(1);
    expect([w.shown(), w.state().leaderEpoch]).toEqual(['3 of 123 isr 3', 1]);
  });

  test('a replica that left the ISR below min.insync.replicas may lead, and one that left earlier may not', () => {
    const w = world([1, 2, 3], { [MIN_ISR]: '2' });
    w.fence(3, 2, 1);
    w.beat(3);
    expect(w.shown()).toBe('none of 123 elr 12 last 1');
    w.start(2, { isClean: true });
    expect(w.shown()).toBe('2 of 123 isr 2 elr 1');
    w.propose([2, 3]);
    expect(w.shown()).toBe('2 of 123 isr 23');
  });

  test('a replica that crashed leaves the ELR, and when all have crashed, the last known leader is elected', () => {
    const w = world([1, 2], { [MIN_ISR]: '2' });
    w.fence(1, 2);
    w.start(2);
    expect(w.shown()).toBe('none of 12 elr 1 last 2');
    w.start(1);
    expect(w.shown()).toBe('2 of 12 isr 2 unclean');
  });

  test('a broker that restarts within its session loses the leadership and its place in the ISR', () => {
    const w = world([1, 2]);
    w.start(1);
    expect(w.shown()).toBe('2 of 12 isr 2');
  });

  test('without the ELR feature, the partition waits for the last ISR member', () => {
    const w = world([1, 2], {}, { hasEligible: false });
    w.fence(2, 1);
    w.start(2);
    expect(w.shown()).toBe('none of 12 isr 1');
    w.start(1);
    expect(w.shown()).toBe('1 of 12 isr 1');
  });

  test('switching the ELR feature off leaves no partition without a possible leader', () => {
    const w = world([1, 2]);
    w.fence(2, 1);
    w.feature(ELIGIBLE_LEADERS_FEATURE, 0);
    w.start(1, { isClean: true });
    expect(w.shown()).toBe('1 of 12 isr 1');
  });

  test('the ELR feature cannot be switched on under an older metadata.version', () => {
    const w = world([1], {}, { hasEligible: false });
    w.feature('metadata.version', 22);
    const on = { feature: ELIGIBLE_LEADERS_FEATURE, maxVersionLevel: 1, upgradeType: 1 };
    const update = (...featureUpdates) => updateFeatures(w.image, { featureUpdates }, 2).records;
    expect(() => update(on)).toThrow(/raise that to 23/);
    expect(update(on, { ...on, feature: 'metadata.version', maxVersionLevel: 23 })).toHaveLength(2);
  });

  test('a broker in controlled shutdown stays fenced until it registers again', () => {
    const w = world([1, 2]);
    expect(w.beat(1, { wantShutDown: true })).toMatchObject({ shouldShutDown: true });
    expect([w.shown(), w.beat(1).isFenced]).toEqual(['2 of 12 isr 2', true]);
    w.start(1, { isClean: true });
    expect(w.propose([2, 1])).toBe('NONE');
  });

  test('a heartbeat unfences neither an earlier incarnation nor a broker that is behind', () => {
    const w = world([1]);
    w.fence(1);
    expect(errorNameOf(w.beat(1, { brokerEpoch: 99n }).errorCode)).toBe('STALE_BROKER_EPOCH');
    expect(w.beat(1, { currentMetadataOffset: 0 }).isFenced).toBe(true);
    expect(w.shown()).toBe('none of 1 elr 1 last 1');
  });

  test.each([ResourceType.TOPIC, ResourceType.BROKER])(
    'a new minimum on a resource of type %i ends eligibility, but not while there is no leader',
    (type) => {
      const w = world([1, 2]);
      w.set(MIN_ISR, '2', type);
      w.fence(2);
      expect(w.shown()).toBe('1 of 12 isr 1 elr 2');
      w.set(MIN_ISR, '1', type);
      expect(w.shown()).toBe('1 of 12 isr 1');
      w.fence(1);
      w.set(MIN_ISR, '2', type);
      expect(w.shown()).toBe('none of 12 elr 1 last 1');
    },
  );

  test('a ClearElrRecord marks the topic as changed, so that its leader learns the new partition epoch', () => {
    const w = world([1, 2], { [MIN_ISR]: '2' });
    w.fence(2);
    const changed = new Set();
    w.image.apply(metadataRecord('ClearElrRecord', { topicName: '' }), changed);
    expect([w.shown(), ...changed]).toEqual(['1 of 12 isr 1', w.image.topic('t')]);
  });
});

test.each([
  ['FENCED_LEADER_EPOCH', [1], { leaderEpoch: -1 }],
  ['INVALID_UPDATE_VERSION', [1], { partitionEpoch: 0 }],
  ['INVALID_REQUEST', [2], { brokerId: 2, partitionEpoch: 0 }],
  ['INVALID_REQUEST', [2], {}],
  ['INVALID_REQUEST', [1, 4], {}],
  ['INVALID_REQUEST', [1, 1], {}],
  ['INVALID_REQUEST', [1], { leaderRecoveryState: 1 }],
  ['INELIGIBLE_REPLICA', [1, 2, 3], {}],
  ['INELIGIBLE_REPLICA', [1, 2], { epochs: { 2: 0n } }],
  ['UNKNOWN_TOPIC_OR_PARTITION', [1], { partitionIndex: 1 }],
])('AlterPartition gives %s for %j with %o, and changes nothing', (error, isr, fields) => {
  const w = world([1, 2, 3]);
  w.fence(3);
  expect([w.propose(isr, fields), w.shown()]).toEqual([error, '1 of 123 isr 12']);
});

describe('elections on request', () => {
  test('the first replica gets the lead back only once it is in sync', () => {
    const w = world([1, 2], { [UNCLEAN]: 'true' });
    expect([w.elect(0), w.elect(1), w.elect(0, null)]).toEqual([
      'ELECTION_NOT_NEEDED',
      'ELECTION_NOT_NEEDED',
      '',
    ]);
    w.start(1);
    expect([w.elect(0, null), electPreferredLeaders(w.image, config)]).toEqual([
      'PREFERRED_LEADER_NOT_AVAILABLE',
      [],
    ]);
    w.propose([2, 1]);
    expect(w.elect(0, [{ topic: 't', partitions: [0, 0] }])).toBe('NONE,NONE');
    expect([w.shown(), w.state().leaderEpoch]).toEqual(['1 of 12 isr 21', 2]);
  });

  test.each([
    ['a request', (w) => w.elect(1)],
    [
      'the setting',
      (w) => (
        w.set(UNCLEAN, 'true'),
        w.commit({ records: electLeadersForOfflinePartitions(w.image, config) })
      ),
    ],
  ])('only %s makes a replica lead that is out of sync', (_, allow) => {
    const w = world([1, 2]);
    w.fence(2, 1);
    expect(w.elect(1)).toBe('ELIGIBLE_LEADERS_NOT_AVAILABLE');
    w.start(2);
    expect([w.elect(0), electLeadersForOfflinePartitions(w.image, config)]).toEqual([
      'PREFERRED_LEADER_NOT_AVAILABLE',
      [],
    ]);
    allow(w);
    expect(w.shown()).toBe('2 of 12 isr 2 unclean');
    w.start(1);
    expect(w.propose([2, 1], { leaderRecoveryState: 1 })).toBe('INVALID_REQUEST');
    expect([w.propose([2, 1]), w.shown()]).toEqual(['NONE', '2 of 12 isr 21']);
  });
});

describe('reassignment', () => {
  test('a reassignment completes when its last adding replica is in sync, and moves the leader', () => {
    const w = world([1, 2]);
    w.move([4, 3]);
    w.propose([1, 2, 3]);
    expect(w.shown()).toBe('1 of 4312 isr 123 +34 -12');
    expect(listReassignments(w.image, { topics: null }).topics).toMatchObject([
      { name: 't', partitions: [{ partitionIndex: 0, addingReplicas: [3, 4], removingReplicas: [1, 2] }] },
    ]);
    expect([w.propose([1, 2, 3, 4]), w.shown()]).toEqual(['NEW_LEADER_ELECTED', '4 of 43 isr 34']);
    expect(w.state().directories).toEqual([4, 3].map((id) => w.image.brokers.get(id).logDirs[0]));
    expect(listReassignments(w.image, { topics: null }).topics).toEqual([]);
  });

  test('a new order moves no leader, and dropping a replica starts an epoch', () => {
    const w = world([1, 2, 3]);
    w.move([3, 2, 1]);
    expect([w.shown(), w.state().leaderEpoch]).toEqual(['1 of 321 isr 123', 0]);
    expect(w.move([2, 1], false)).toBe('INVALID_REPLICATION_FACTOR');
    w.move([2, 1]);
    expect([w.shown(), w.state().leaderEpoch]).toEqual(['1 of 21 isr 12', 1]);
  });

  test('fewer replicas wait until all that stay are in sync', () => {
    const w = world([1, 2, 3]);
    w.start(3);
    w.move([2, 3]);
    expect(w.shown()).toBe('1 of 231 isr 12 -1');
    w.propose([1, 2, 3]);
    expect(w.shown()).toBe('2 of 23 isr 23');
  });

  test('a second reassignment replaces the first, even if it keeps a replica that was being removed', () => {
    const w = world([1, 2]);
    w.move([1, 3]);
    w.move([1, 4], false);
    expect(w.shown()).toBe('1 of 1423 isr 12 +4 -23');
    w.move([2, 1]);
    expect(w.shown()).toBe('1 of 21 isr 12');
  });

  test('a cancellation that could lose records needs the setting', () => {
    const w = world([1]);
    expect(w.move(null)).toBe('NO_REASSIGNMENT_IN_PROGRESS');
    w.move([2, 3]);
    w.propose([1, 2]);
    w.start(1);
    expect([w.move(null), w.shown()]).toEqual(['INVALID_REPLICA_ASSIGNMENT', '2 of 231 isr 2 +23 -1']);
    w.set(UNCLEAN, 'true');
    expect([w.move(null), w.shown()]).toEqual(['NONE', '1 of 1 isr 1']);
  });

  test('a partition that is reassigned while its only replica is down recovers when that replica returns', () => {
    const w = world([1]);
    w.fence(1);
    w.move([2]);
    w.start(1);
    expect(w.state().leader).toBe(1);
    w.propose([1, 2]);
    expect(w.shown()).toBe('2 of 2 isr 2');
  });

  test('a snapshot keeps a reassignment, the ELR, the last known leader and a controlled shutdown', () => {
    const w = world([1, 2], { [MIN_ISR]: '2' });
    w.move([3, 1]);
    w.beat(2, { wantShutDown: true });
    w.fence(1);
    expect(w.shown()).toBe('none of 312 +3 -2 elr 12 last 1');
    const copy = new MetadataImage();
    for (const batch of batchesIn(encodeSnapshot(w.image, [], 1, 0)))
      for (const record of batch.isControl ? [] : batch.records()) copy.apply(metadataFormat.decode(record));
    expect([copy.topic('t'), copy.brokers]).toEqual([w.image.topic('t'), w.image.brokers]);
  });
});

describe('placement', () => {
  const three = { racks: [null, null, null] };

  test('leaders take turns across topics and added partitions, and followers shift each round', () => {
    const w = world(undefined, {}, three);
    expect(w.create('a', 6, 2)).toEqual(['12', '23', '31', '13', '21', '32']);
    expect(['b', 'c'].flatMap((name) => w.create(name, 1, 1))).toEqual(['1', '2']);
    w.commit(createPartitions(w.image, { topics: [{ name: 'c', count: 3, assignments: null }] }));
    expect(w.placed('c')).toEqual(['2', '3', '1']);
  });

  test('replicas lie in as many racks as there are', () => {
    const w = world(undefined, {}, { racks: ['a', 'a', 'b', 'b'] });
    expect(w.create('a', 4, 2)).toEqual(['13', '32', '24', '41']);
    for (const replicas of w.create('b', 24, 2)) expect(replicas).toMatch(/^([12][34]|[34][12])$/);
  });

  test('a broker that is down gets a replica only where the others are too few, and is not in sync', () => {
    const w = world(undefined, {}, three);
    w.fence(1);
    expect(w.create('a', 2, 2)).toEqual(['23', '32']);
    expect([w.create('t', 2, 3), w.shown()]).toEqual([['231', '321'], '2 of 231 isr 23']);
    expect(w.create('b', 1, 4)).toBe('INVALID_REPLICATION_FACTOR');
    const assignments = [{ partitionIndex: 0, brokerIds: [1] }];
    expect(w.create('b', -1, -1, { assignments })).toBe('INVALID_REPLICA_ASSIGNMENT');
  });
});
