import { expect, test } from 'vitest';
import { createClient } from '../../../src/activity/client.ts';
import { Referrals } from '../../../src/activity/findings/referrals.ts';
import { MutablePeer } from '../../../src/network/peer.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { Metadata } from '../../../src/protocol/messages/metadata.ts';

const JAVA = 'apache-kafka-java';

/** Whether a client at 10.0.0.5 counts as lost after it has asked with these pauses, and was sent to `host` each time. */
function isLost(pausesMs, { api = Metadata, host = 'kafka', reconnects = false, ...fields }) {
  let nowMs = 0;
  const referrals = new Referrals({ monotonicMs: () => nowMs, nowMs: () => nowMs });
  const node = { config: { listeners: [{ name: 'PLAINTEXT', port: 9092 }] } };
  const context = { node, peer: new MutablePeer('PLAINTEXT', '10.0.0.5', '10.0.0.5') };
  const body = { topics: [{ name: 'orders' }], allowAutoTopicCreation: true };
  const broker = { nodeId: 1, host, port: 9092 };
  const response = {
    ...broker,
    brokers: [broker],
    topics: [{ name: 'orders', partitions: [{ leaderId: 1 }] }],
  };
  for (const [round, pauseMs] of [0, ...pausesMs].entries()) {
    nowMs += pauseMs;
    const client = createClient(1, { clientId: 'app', connectionId: reconnects ? round : 1, ...fields });
    referrals.onRequest(client, { api, body, context })?.onOutcome(response);
  }
  return referrals.lostClients().length > 0;
}

// The pauses are those of each client with its defaults, when the advertised port is closed.
test.each([
  ['a Java producer', [106, 121, 193, 328], { software: JAVA }],
  ['a kafkajs producer', [55, 7, 254, 6, 577], {}],
  ['a producer on librdkafka', [963, 989, 999], { software: 'librdkafka' }],
  ['a consumer that bootstraps again', [73, 98, 206], { api: FindCoordinator, reconnects: true }],
])('the retries of %s show that it is lost', (_, pausesMs, client) => {
  expect(isLost(pausesMs, client)).toBe(true);
});

test.each([
  ['asks a producer for its partitions each second', [1000, 1000, 1000], {}],
  ['makes a Java producer each second', [5, 995, 5, 995], { software: JAVA, reconnects: true }],
  ['asks librdkafka every two seconds', [2000, 2000, 2000], { software: 'confluent-kafka-python' }],
  ['says so in its client id', [1, 1, 1], { clientId: 'billing-healthcheck' }],
  ['runs at the advertised address', [1, 1, 1], { host: '10.0.0.5' }],
])('a health check that %s is not lost', (_, pausesMs, client) => {
  expect(isLost(pausesMs, client)).toBe(false);
});
