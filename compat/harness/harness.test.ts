/** The suite's own checks must be able to fail. */
import { expect, test } from 'vitest';
import { encodeResponse } from '../../src/protocol/frames.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { ALLOWED } from '../allowed/index.ts';
import { chooseLauncher } from '../kafka/launch.ts';
import { allows, compare } from './compare.ts';
import { unexercised } from './coverage.ts';
import { ownNamesOnly } from './guard.ts';
import { Masks } from './masks.ts';
import { Transcript } from './transcript.ts';
import { checkedReply } from './wire.ts';

function transcript(port: number, ...replies: unknown[]) {
  const address = { host: '127.0.0.1', port };
  const target = {
    kind: 'other',
    address,
    advertised: address,
    nodeId: 1,
    clusterId: 'c',
    apis: [],
  } as const;
  const recorded = new Transcript(new Masks(target, 'own-'));
  for (const reply of replies) recorded.add('main', Metadata, 12, { topics: [{}] }).reply = reply;
  return recorded.finish();
}

function differingPaths(kafka: unknown, other: unknown) {
  return compare(transcript(1000, kafka), transcript(2000, other)).map(({ path }) => path);
}

test("a broker's own port, its wording and a hash table's order are no difference", () => {
  const topics = [{ name: 'own-a' }, { name: 'own-b' }];
  const kafka = { port: 1000, errorMessage: 'One wording', topics };
  expect(differingPaths(kafka, { port: 2000, errorMessage: 'Another', topics: topics.toReversed() })).toEqual(
    [],
  );
});

test('a wrong port, a missing message, an order that counts and a doubled item are differences', () => {
  const topic = { name: 'own-a' };
  expect(
    differingPaths(
      { port: 1000, errorMessage: '', replicas: [5, 6], topics: [topic] },
      { port: 1000, errorMessage: null, replicas: [6, 5], topics: [topic, topic] },
    ),
  ).toEqual(['port', 'errorMessage', 'replicas[0]', 'replicas[1]', 'topics[~a #2]']);
});

test('a call that only one side made is a difference', () => {
  expect(compare(transcript(1, {}, {}), transcript(1, {}))).toMatchObject([
    { entry: 'main #2', other: undefined },
  ]);
});

test('no allowed difference covers a whole reply, or a value that nobody foresaw', () => {
  for (const entry of ALLOWED) {
    for (const path of ['', ...entry.paths]) {
      const difference = { entry: '', api: entry.api, version: 0, request: {}, path, kafka: 'x', other: 'y' };
      expect(allows(entry, difference), `${entry.api} ${path}`).toBe(false);
    }
  }
});

test('a reply fails with unread bytes, a number in a long form, or the wrong correlation id', () => {
  const frame = Buffer.concat(encodeResponse(Metadata, 12, 7, {}) as Buffer[]).subarray(4);
  const withEnd = (...bytes: number[]) => Buffer.concat([frame.subarray(0, -1), Buffer.from(bytes)]);
  expect(checkedReply(Metadata, 12, 7, withEnd(0)).topics).toEqual([]);
  expect(() => checkedReply(Metadata, 12, 7, withEnd(0, 0))).toThrow('bytes after its last field');
  expect(() => checkedReply(Metadata, 12, 7, withEnd(0x80, 0))).toThrow('re-encodes');
  expect(() => checkedReply(Metadata, 12, 8, frame)).toThrow('correlation id');
});

test('a version that got no answer is reported as unexercised', () => {
  const advertised = [{ apiKey: Metadata.key, minVersion: 11, maxVersion: 12 }];
  expect(unexercised(advertised, transcript(1, {}))).toEqual(['API 3 v11']);
  expect(unexercised(advertised, transcript(1, 'unanswered'))).toEqual(['API 3 v11', 'API 3 v12']);
});

test.each([
  ['Produce', { topicData: [{ name: 'orders' }] }],
  ['Metadata', { topics: [{ name: 'orders' }] }],
  ['CreateTopics', { topics: [{ name: 'orders' }] }],
  ['DeleteTopics', { topicNames: ['own-a', 'orders'] }],
  ['DeleteTopics', { topics: [{ name: 'orders' }] }],
  ['DeleteRecords', { topics: [{ name: 'orders' }] }],
  ['DeleteGroups', { groupsNames: ['billing'] }],
  ['OffsetCommit', { groupId: '' }],
  ['LeaveGroup', { groupId: 'billing' }],
])("a scenario cannot send %s for somebody else's name", (api, request) => {
  expect(() => ownNamesOnly('own-')(api, request)).toThrow('not from t.name()');
});

test('a launcher that is forced never gives way to the other', async () => {
  const engine = () => Promise.resolve();
  const noEngine = () => Promise.reject(new Error('no engine'));
  expect(await chooseLauncher(undefined, engine)).toBe('testcontainers');
  expect(await chooseLauncher(undefined, noEngine)).toBe('jars');
  expect(await chooseLauncher('jars', engine)).toBe('jars');
  await expect(chooseLauncher('testcontainers', noEngine)).rejects.toThrow('cannot run: no engine');
  await expect(chooseLauncher('docker', engine)).rejects.toThrow('jars or testcontainers');
});
