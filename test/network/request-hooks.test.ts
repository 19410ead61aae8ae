import { expect, test } from 'vitest';
import { DISCONNECT, dispatcher, NO_REPLY } from '../../src/network/dispatch.ts';
import { MutablePeer } from '../../src/network/peer.ts';
import { encodeRequest, SIZE_BYTES } from '../../src/protocol/frames.ts';
import { ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { Heartbeat } from '../../src/protocol/messages/heartbeat.ts';

const peer = new MutablePeer('PLAINTEXT', '127.0.0.1', '127.0.0.1');
const frameOf = (api, body) =>
  encodeRequest(api, { version: 0, correlationId: 7, clientId: 'app' }, body).subarray(SIZE_BYTES);
const heartbeat = frameOf(Heartbeat, { groupId: 'g' });
/** The size field, the correlation id and the error code. */
const HEARTBEAT_RESPONSE_BYTES = 10;

function recorder() {
  const events = [];
  const observer = (request) => {
    events.push(request);
    return { onHandled: () => events.push('handled'), onOutcome: (...result) => events.push(result) };
  };
  return { events, observer };
}

test('each observer gets the decoded request, its peer and its outcome, and nothing has to wait', () => {
  const recorders = [recorder(), recorder()];
  const observers = [() => undefined, ...recorders.map(({ observer }) => observer)];
  const dispatch = dispatcher([{ api: Heartbeat, handle: () => ({ errorCode: 27 }) }], {}, { observers });
  expect(dispatch(heartbeat, peer)).toBeInstanceOf(Array);
  const context = { peer, clientId: 'app', sizeBytes: heartbeat.length };
  for (const { events } of recorders) {
    expect(events).toMatchObject([
      { api: { name: 'Heartbeat' }, correlationId: 7, body: { groupId: 'g' }, context },
      'handled',
      [{ errorCode: 27 }, HEARTBEAT_RESPONSE_BYTES],
    ]);
  }
});

test('a request that waits is reported as handled before it has an outcome', async () => {
  const { events, observer } = recorder();
  const handlers = [{ api: Heartbeat, handle: async () => NO_REPLY }];
  const reply = dispatcher(handlers, {}, { observers: [observer] })(heartbeat, peer);
  expect(events.slice(1)).toEqual(['handled']);
  await reply;
  expect(events.slice(1)).toEqual(['handled', [NO_REPLY, 0]]);
});

test("observers get the interceptor's outcome for a request that never reached its handler", () => {
  const { events, observer } = recorder();
  const hooks = { observers: [observer], interceptor: { isActive: true, intercept: () => DISCONNECT } };
  const dispatch = dispatcher([{ api: Heartbeat, handle: () => expect.unreachable() }], {}, hooks);
  expect(dispatch(heartbeat, peer)).toBe(DISCONNECT);
  expect(events.slice(1)).toEqual([[DISCONNECT, 0]]);
});

test('observers get an ApiVersions request of an unsupported version, without a body', () => {
  const { events, observer } = recorder();
  const frame = frameOf(ApiVersions, {});
  frame.writeInt16BE(999, 2);
  const handlers = [{ api: ApiVersions, unknownVersionReply: { errorCode: 35 } }];
  void dispatcher(handlers, {}, { observers: [observer] })(frame, peer);
  expect(events).toMatchObject([{ body: undefined, context: { version: 999 } }, [{ errorCode: 35 }, 14]]);
});
