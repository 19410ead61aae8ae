import { expect, test } from 'vitest';
import { autoCreateAndRespond } from '../../src/api/auto-create.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { ControllerClient } from '../../src/controller-client/client.ts';
import { envelopeForwarder } from '../../src/controller-client/quorum/envelope.ts';
import { joinChunks } from '../../src/host/disk.ts';
import { MetadataImage } from '../../src/metadata/image.ts';
import { metadataRecord } from '../../src/metadata/records.ts';
import { encodeSnapshot } from '../../src/metadata/snapshot.ts';
import { MutablePeer } from '../../src/network/peer.ts';
import { ErrorCode } from '../../src/protocol/errors.ts';
import { encodeResponse, SIZE_BYTES } from '../../src/protocol/frames.ts';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { Envelope } from '../../src/protocol/messages/envelope.ts';
import { fakeQuorum } from './controllers.ts';

const log = (text: string) =>
  text.split(' ').map(([name, epoch]) => [name!, Number(epoch)] as [string, number]);

function snapshotOf(name: string, endOffset: number) {
  const image = new MetadataImage();
  image.apply(metadataRecord('TopicRecord', { name, topicId: 'BBBBBBBBBBBBBBBBBBBBBA' }));
  return { endOffset, epoch: 1, bytes: encodeSnapshot(image, [], 1, 0) };
}

test('the leader is found through a follower, past a silent controller and one that names a dead leader', async () => {
  const { nodes, active, elect } = fakeQuorum([1, 2]);
  elect(3, 5);
  nodes[0].state = 'silent';
  expect(await active.term()).toMatchObject({ nodeId: 3, epoch: 5 });

  const other = fakeQuorum();
  other.elect(3, 5);
  other.nodes[0].state = 'down';
  Object.assign(other.nodes[1], { leaderId: 1, epoch: 4 });
  expect(await other.active.term()).toMatchObject({ nodeId: 3, epoch: 5 });
});

test("a broker's address among the controllers' does not stop a broker that has joined, at an election", async () => {
  const { nodes, active, follower, elect } = fakeQuorum();
  nodes[2].state = 'broker';
  await follower.catchUp();
  nodes[0].state = 'down';
  await expect(follower.catchUp()).rejects.toThrow('Controller 1 is down.');
  await expect(active.term()).rejects.toMatchObject({
    errorName: 'NETWORK_EXCEPTION',
    message: expect.stringContaining("fake:3 is a broker's listener"),
  });
  elect(2, 2);
  expect(await active.term()).toMatchObject({ nodeId: 2 });
});

test('a controller that still leads in an earlier epoch is not followed', async () => {
  const { nodes, active, follower, elect } = fakeQuorum();
  elect(2, 5);
  await follower.catchUp();
  nodes[1].state = nodes[2].state = 'down';
  Object.assign(nodes[0], { leaderId: 1, epoch: 4 });
  await expect(follower.catchUp()).rejects.toThrow('Controller 2 is down.');
  await expect(active.term()).rejects.toThrow('fake:1 is in epoch 4');
});

test('a record that is not committed is never applied, so the next leader may drop it', async () => {
  const { nodes, follower, elect, names } = fakeQuorum();
  Object.assign(nodes[0], { log: log('a1 x1'), highWatermark: 1 });
  // The new leader knows no high watermark until its own record is committed.
  Object.assign(nodes[1], { log: log('a1 b2'), highWatermark: -1 });
  nodes[0].onPark = () => elect(2, 2);
  nodes[1].onPark = () => (nodes[1].highWatermark = 2);
  const seen: string[][] = [];
  await follower.follow(() => seen.push(names()) === 2 && follower.stop());
  expect(seen).toEqual([['a'], ['a', 'b']]);
});

test('catching up waits until a new leader knows what is committed', async () => {
  const { nodes, follower, names } = fakeQuorum();
  Object.assign(nodes[0], { log: log('a1 b1'), highWatermark: -1 });
  nodes[0].onPark = () => (nodes[0].highWatermark = 2);
  await follower.catchUp();
  expect(names()).toEqual(['a', 'b']);
});

test('a snapshot comes in pieces, and one that is replaced meanwhile gives way to the next', async () => {
  const { nodes, follower, names } = fakeQuorum();
  Object.assign(nodes[0], { log: log('a1 b1 c1 d1'), highWatermark: 1 });
  await follower.catchUp();
  Object.assign(nodes[0], { snapshot: snapshotOf('old', 2), highWatermark: 4 });
  let pieces = 0;
  nodes[0].onPiece = () => ++pieces === 2 && (nodes[0].snapshot = snapshotOf('new', 3));
  await follower.catchUp();
  expect(names()).toEqual(['new', 'd']);
  expect(pieces).toBeGreaterThan(3);
});

test('a log that differs in what was committed stops the broker', async () => {
  const { nodes, follower } = fakeQuorum();
  Object.assign(nodes[0], { log: log('a1 b1'), highWatermark: 2 });
  await follower.catchUp();
  nodes[0].log = log('z1');
  await expect(follower.follow(() => {})).rejects.toThrow(/another metadata log below offset 2/);
});

test('a forwarded request names its client, outlasts an election, and fails once no controller is left', async () => {
  const { nodes, active, elect } = fakeQuorum();
  const peer = Object.assign(new MutablePeer('CLIENT', '', '::1'), { principal: 'User:a:b' });
  const send = (patienceMs: number) =>
    envelopeForwarder(active, patienceMs, () => performance.now())(DeleteTopics, {}, 5, {
      peer,
      clientId: null,
    });
  let envelope;
  nodes[0].onEnvelope = () => (elect(2, 2), { errorCode: ErrorCode.NOT_CONTROLLER });
  nodes[1].onEnvelope = (request) => {
    envelope = request;
    const reply = encodeResponse(DeleteTopics, 5, 0, { responses: [{ name: 'gone' }] });
    return { responseData: joinChunks(reply).subarray(SIZE_BYTES) };
  };
  expect((await send(60_000)).responses).toMatchObject([{ name: 'gone' }]);
  expect(envelope.requestPrincipal.toString()).toBe('\0\0\x05User\x04a:b\0\0');
  expect(envelope.clientHostAddress.toString('hex')).toBe('1'.padStart(32, '0'));

  for (const node of nodes) node.state = 'down';
  await expect(send(50)).rejects.toMatchObject({ errorName: 'NETWORK_EXCEPTION' });
});

test('while no controller is active, a request about an unknown topic does not wait for one', async () => {
  const { nodes, active, follower } = fakeQuorum();
  const asked: string[] = [];
  const forward = async (api) => (asked.push(api.name), { topics: [] }) as never;
  const remote = { forward, isAbsent: () => active.absentMs > 0 };
  const controller = new ControllerClient(9, active, follower, async () => {}, remote);
  const node = { controller, config: resolveConfig(), image: follower.image };
  const ask = () => autoCreateAndRespond(['new'], node as never, () => 'reply');
  await follower.catchUp();
  expect([await ask(), asked.splice(0)]).toEqual(['reply', ['CreateTopics']]);

  for (const each of nodes) each.state = 'down';
  await expect(follower.catchUp()).rejects.toThrow('is down');
  expect([await ask(), asked]).toEqual(['reply', []]);
});

test('a controller that is too busy has not refused, and stays the active one', async () => {
  const { nodes, active } = fakeQuorum();
  nodes[0].onEnvelope = () => ({ errorCode: ErrorCode.REQUEST_TIMED_OUT });
  const term = await active.term();
  await expect(active.call(Envelope, {})).rejects.toMatchObject({ errorName: 'NETWORK_EXCEPTION' });
  expect(await active.term()).toBe(term);
});
