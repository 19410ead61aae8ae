/** Requests of every API and version, through the framing, dispatcher and handlers of a running broker. */
import { resolve } from 'node:path';
import { creationOf, DENY } from '../../../compat/security/acls/setup.ts';
import { HANDLERS } from '../../../src/api/table.ts';
import { Progress } from '../../../src/inspect/verify/progress.ts';
import { Report } from '../../../src/inspect/verify/report.ts';
import { verify } from '../../../src/inspect/verify/verify.ts';
import { STANDARD_AUTHORIZER } from '../../../src/config/security/authorizer.ts';
import { resolveConfig } from '../../../src/config/resolve.ts';
import { TOPIC_SETTINGS } from '../../../src/config/tables/topic.ts';
import { loadEverything } from '../../../src/host/lazy.ts';
import { ManualClock } from '../../../src/host/manual-clock.ts';
import { MemoryDisk } from '../../../src/host/memory-disk.ts';
import {
  decodeResponse,
  encodeRequest,
  SIZE_BYTES,
  readRequestBody,
  readRequestHeader,
} from '../../../src/protocol/frames.ts';
import { Reader } from '../../../src/protocol/codec/reader.ts';
import { CreateAcls } from '../../../src/protocol/messages/create-acls.ts';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { JoinGroup } from '../../../src/protocol/messages/join-group.ts';
import { Produce } from '../../../src/protocol/messages/produce.ts';
import { ShareFetch } from '../../../src/protocol/messages/share-fetch.ts';
import { SyncGroup } from '../../../src/protocol/messages/sync-group.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { Metadata } from '../../../src/protocol/messages/metadata.ts';
import { mutateBatch, NOW_MS, soundBatch } from '../batches.ts';
import type { Dice } from '../../../compat/harness/dice.ts';
import { mutateBytes, ODD_STRINGS } from '../mutate.ts';
import { Subject } from '../subject.ts';
import { makeUp, type Plausible } from '../values.ts';
import { exercise } from './exercise.ts';
import { LiveGroups } from './groups.ts';
import { Standing, TRANSACTIONAL_ID } from './transactions.ts';

const TOPICS = {
  a: {},
  b: { 'cleanup.policy': 'compact', 'segment.ms': '1000' },
  c: { 'compression.type': 'lz4' },
};
const NAMES = ['a', 'a', 'a', 'b', 'b', 'c', 'd'];
/** A classic consumer's, at version 0: the topic `a`, and no user data. */
const SUBSCRIPTION = Buffer.from('000000000001000161ffffffff', 'hex');
const APIS = HANDLERS.flatMap(({ api }) =>
  /^(Produce|JoinGroup|ConsumerGroupHeartbeat)$/.test(api.name) ? [api, api, api] : [api],
);
const TRANSACTION_APIS = APIS.filter(({ name }) => /Txn|Transaction|Produce|^(Offset)?Fetch$/.test(name));
const LIVE_GROUP_APIS = APIS.filter(({ name }) =>
  /^(Share(Fetch|Acknowledge)|(Share|Streams)GroupHeartbeat)$/.test(name),
);

/** Whether, by its contract, the request may wait for long or go unanswered. */
function mayWaitFor(frame: Buffer): boolean {
  try {
    const reader = new Reader(frame.subarray(4));
    const { apiKey, version } = readRequestHeader(reader);
    if (apiKey === Produce.key) return readRequestBody(Produce, version, reader).acks === 0;
    if (apiKey === Fetch.key) return readRequestBody(Fetch, version, reader).maxWaitMs > 0;
    if (apiKey === ShareFetch.key) return readRequestBody(ShareFetch, version, reader).maxWaitMs > 0;
    return apiKey === JoinGroup.key || apiKey === SyncGroup.key;
  } catch {
    return false;
  }
}

/** What replies have told, so that later requests name things that exist. */
class Memory {
  topicIds: string[] = [];
  memberId = '';
  generationId = -1;
  readonly standing = new Standing();
  readonly groups = new LiveGroups();

  learn(response): void {
    this.standing.learn(response);
    if (response.memberId) this.memberId = response.memberId;
    if (response.memberEpoch > 0) this.generationId = response.memberEpoch;
    if (response.generationId > 0) this.generationId = response.generationId;
    for (const { topicId, errorCode } of response.topics ?? [])
      if (topicId && errorCode === 0 && !this.topicIds.includes(topicId)) this.topicIds.push(topicId);
  }
}

function plausibleValues(dice: Dice, memory: Memory, apiName: string): Plausible {
  const setting = () => ({ name: dice.pick(Object.keys(TOPIC_SETTINGS)), value: dice.pick(ODD_STRINGS) });
  // Deleting the usual topics at the usual rate would leave the other requests nothing to work on.
  const isSpared = apiName === 'DeleteTopics' && !dice.oneIn(10);
  const topic = () =>
    isSpared || apiName === 'CreateTopics' ? dice.pick(['d', 'e', 'f']) : dice.pick(NAMES);
  const isTransactional = dice.oneIn(2);
  const batch = () => (isTransactional ? memory.standing.batch(dice) : soundBatch(dice));
  const rules: [RegExp, () => unknown][] = [
    [/^records$/, () => (dice.oneIn(2) ? batch() : mutateBatch(dice, batch()))],
    [/^transactionalId$/, () => (!isTransactional && apiName.includes('Produce') ? null : TRANSACTIONAL_ID)],
    ...memory.standing.rules(dice),
    [/^name$/, () => (apiName === 'JoinGroup' ? 'range' : topic())],
    [/^(topic|topicNames|resourceName)$/, topic],
    [/^topicId$/, () => (isSpared || dice.oneIn(4) ? undefined : dice.pick(memory.topicIds))],
    [/^(groupIds?|key|coordinatorKeys|groupsNames)$/, () => dice.pick(['g', 'g', 'g', 'h'])],
    [/^memberEpoch$/, () => dice.pick([0, 0, -1, -2, memory.generationId, memory.generationId])],
    [/^subscribedTopicNames$/, topic],
    [/^subscribedTopicRegex$/, () => dice.pick([null, null, '', '[ab]', '.*'])],
    [/^topicPartitions$/, () => (dice.oneIn(4) ? undefined : [])],
    [/^metadata$/, () => (apiName === 'JoinGroup' && !dice.oneIn(4) ? SUBSCRIPTION : undefined)],
    [/^memberId$/, () => (dice.oneIn(4) ? dice.pick(['', '', 'm', 'n']) : memory.memberId)],
    [/^generationId/, () => (dice.oneIn(4) ? -1 : memory.generationId)],
    [/^(groupI|i)nstanceId$/, () => (dice.oneIn(6) ? 'static' : null)],
    [/^protocolType$/, () => 'consumer'],
    [/^protocolName$/, () => 'range'],
    [/TimeoutMs$|^timeoutMs$/, () => 10_000],
    [/^(acks)$/, () => dice.pick([-1, -1, 1, 0])],
    [/^(index|partitions?|partitionIndex|partitionIndexes|isolationLevel)$/, () => dice.below(2)],
    [/^(offset|fetchOffset|committedOffset)$/, () => dice.below(6)],
    [/^timestamp$/, () => dice.pick([-1, -2, -3, 0, NOW_MS - 2500])],
    [/^(partitionMaxBytes|minBytes|maxWaitMs)$/, () => dice.pick([0, 1, 100, 2 ** 20])],
    [/^(numPartitions|replicationFactor)$/, () => dice.pick([-1, 1])],
    [/^replicaId$/, () => -1],
    [/^resourceType$/, () => 2],
    [/^configs$/, () => (dice.oneIn(2) ? [] : [setting()])],
    [/^assignments$/, () => (apiName === 'CreateTopics' && !dice.oneIn(6) ? [] : undefined)],
  ];
  const groupRules = memory.groups.rules(dice, apiName);
  return (name, type) => {
    const groupRule = groupRules.find(([pattern]) => pattern.test(name));
    // A rule for the elements of a list of names or numbers must not stand for the list itself.
    if (groupRule && (typeof type === 'string' || !/^(groupIds|sourceTopics|acknowledgeTypes)$/.test(name)))
      return groupRule[1]();
    if (typeof type === 'object' && !/^(configs|assignments|topicPartitions)$/.test(name)) return undefined;
    return rules.find(([pattern]) => pattern.test(name))?.[1]();
  };
}

function frameOf(dice: Dice, memory: Memory): Buffer {
  const api = dice.pick(dice.oneIn(3) ? TRANSACTION_APIS : dice.oneIn(4) ? LIVE_GROUP_APIS : APIS);
  const { minVersion, maxVersion, fields } = api.request;
  const version = minVersion + dice.below(maxVersion - minVersion + 1);
  const request = makeUp(dice, fields, plausibleValues(dice, memory, api.name), dice.pick([4, 12, 1000]));
  const clientId = dice.oneIn(20) ? dice.pick([null, ...ODD_STRINGS]) : 'fuzz';
  const sound = encodeRequest(api, { version, correlationId: 1, clientId }, request);
  if (!dice.oneIn(4)) return sound;
  const frame = Buffer.concat([Buffer.alloc(SIZE_BYTES), mutateBytes(dice, sound.subarray(SIZE_BYTES))]);
  frame.writeInt32BE(dice.oneIn(50) ? dice.pick([-1, 2 ** 31 - 1]) : frame.length - SIZE_BYTES);
  return frame;
}

function checkReply(frame: Buffer, reply: Buffer, memory: Memory): string {
  const { api } = HANDLERS.find((each) => each.api.key === frame.readInt16BE(4));
  const asked = frame.readInt16BE(6);
  const version = asked >= api.request.minVersion && asked <= api.request.maxVersion ? asked : 0;
  const { correlationId, response, unreadBytes } = decodeResponse(api, version, reply);
  if (unreadBytes > 0 || correlationId !== frame.readInt32BE(8))
    throw new Error(`The reply to ${api.name} v${asked} does not follow its schema`);
  const reached = memory.groups.learn(api.name, response);
  if (reached) return reached;
  memory.learn(response);
  if (api.name === 'EndTxn' && response.errorCode === 0) return 'ended a transaction';
  return api === Fetch && response.sessionId && memory.standing.sessionEpoch > 1
    ? 'went on in a session'
    : 'answered';
}

const OPEN_BUT_FOR_RULES = {
  'authorizer.class.name': STANDARD_AUTHORIZER,
  'allow.everyone.if.no.acl.found': true,
};

/** Each shuts one resource that requests often name. */
function denials(dice: Dice) {
  const resources = [
    ['TOPIC', 'b'],
    ['TOPIC', 'e'],
    ['GROUP', 'h'],
    ['CLUSTER'],
    ['TRANSACTIONAL_ID', TRANSACTIONAL_ID],
  ];
  return resources
    .filter((_, index) => index < 3 || dice.oneIn(3))
    .map(([kind, name]) => creationOf('User:*', ['ALL', kind, name, DENY]));
}

export async function requests(
  dice: Dice,
  count: number,
  tally: (outcome: string) => void,
  hasRules = false,
): Promise<void> {
  const input = {
    dataDir: '/data',
    strict: dice.oneIn(4),
    overrides: {
      'offsets.topic.num.partitions': 2,
      'share.coordinator.state.topic.num.partitions': 2,
      'errors.deadletterqueue.auto.create.topics.enable': true,
      'transaction.state.log.num.partitions': 2,
      'log.cleaner.dedupe.buffer.size': 2 ** 21,
    },
    topics: Object.entries(TOPICS).map(([name, settings]) => ({ name, partitions: 2, config: settings })),
  };
  const config = resolveConfig(
    hasRules ? { ...input, overrides: { ...input.overrides, ...OPEN_BUT_FOR_RULES } } : input,
  );
  const disk = new MemoryDisk(new ManualClock(NOW_MS));
  // A request that waited for an import would count as a hang.
  await loadEverything();
  await Subject.run(dice, config, disk, async (subject) => {
    const memory = new Memory();
    memory.learn(await subject.call(Metadata, 12, { topics: null }));
    await subject.call(FindCoordinator, 0, { key: 'g' });
    if (hasRules) await subject.call(CreateAcls, 3, { creations: denials(dice) });
    let wire = subject.dial();
    for (let index = 0; index < count; index++) {
      if (index % 50 === 0) await memory.standing.renew(subject);
      if (index % 100 === 0) await memory.groups.renew(subject, dice);
      const frame = frameOf(dice, memory);
      const cut = dice.oneIn(4) ? dice.below(frame.length) : 0;
      wire.write(frame.subarray(0, cut));
      wire.write(frame.subarray(cut));
      const mayWait = mayWaitFor(frame);
      const reply = await subject.replyOn(wire, mayWait ? 3 : undefined);
      if (!reply && !wire.isClosed && !mayWait)
        throw new Error(`A hang: no reply to ${frame.toString('hex', 0, 200)}`);
      tally(reply ? checkReply(frame, reply, memory) : wire.isClosed ? 'closed' : 'waiting');
      if (!reply) {
        if (dice.oneIn(2)) wire.close();
        wire = subject.dial();
      }
      if (dice.oneIn(40)) await subject.pass(dice.pick([1000, 11_000, 310_000]));
    }
  });
  // Whatever requests have stored must be sound, and the next start must take it.
  const report = new Report(({ severity, file, text }) => {
    if (severity === 'fault') throw new Error(`Requests have left a fault in ${file}: ${text}`);
  });
  verify([resolve('/data')], { disk, report, progress: new Progress({ write() {} }, new ManualClock()) });
  await Subject.run(dice, resolveConfig(input), disk, exercise);
}
