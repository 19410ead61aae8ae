/** Ottla's client commands log in to real Kafka, and say why when they cannot. */
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect, test } from 'vitest';
import { ClusterClient } from '../../src/client/cluster-client.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { runOttla } from '../ottla/launch.ts';
import { byCommands } from './clients/commands.ts';
import { fixture, openSite, PASSWORD, SESSION_MS } from './clients/site.ts';
import { titleOf, UNTRUSTED_BROKER, UNTRUSTED_CLIENT, WAYS_IN, WRONG_PASSWORDS } from './clients/ways.ts';

const site = await openSite('Kafka');
afterAll(() => site.close());

const values = ['a', 'b'];
const trip = async (way) => byCommands(site, { way, topic: await site.newTopic(), values, pauseMs: 0 });

test.concurrent('a connection outlasts its session', async () => {
  const [host, port] = site.addresses.BRIEF.split(':');
  const cluster = await ClusterClient.connect([{ host, port: Number(port) }], {
    tls: { ca: readFileSync(fixture('ca.pem'), 'utf8'), checksHost: true },
    login: { mechanism: 'PLAIN', user: 'alice', password: PASSWORD },
  });
  const connection = await cluster.anyBroker();
  await sleep(SESSION_MS * 1.1);
  const replies = Promise.all([1, 2].map(() => connection.call(Metadata, { topics: [] })));
  expect(await replies.finally(() => cluster.close())).toMatchObject([
    { controllerId: 1 },
    { controllerId: 1 },
  ]);
});

test.concurrent.each(WAYS_IN.map((way) => [titleOf(way), way]))('they get in by %s', async (_, way) => {
  expect(await trip(way)).toEqual({ read: values });
});

test.concurrent.each([
  ...WRONG_PASSWORDS.map((way) => [`Cannot log in .* by ${way.mechanism}: .*; check the`, way]),
  ['Cannot trust the certificate', UNTRUSTED_BROKER],
  ["issuer of the client's certificate", UNTRUSTED_CLIENT],
  ['give a client certificate', { listener: 'MUTUAL' }],
  ['offers "OAUTHBEARER"', { listener: 'UNSIGNED', mechanism: 'PLAIN' }],
  ['TOPIC_AUTHORIZATION_FAILED: .* add an ACL', { listener: 'LOGIN', mechanism: 'PLAIN', user: 'bob' }],
])('a refusal says: %s', async (message, way) => {
  await expect(trip(way)).rejects.toThrow(new RegExp(message));
});

test.concurrent.each([
  ['if it has TLS, add --tls', 'TLS', []],
  ['if it asks for a login, add --user', 'LOGIN', []],
  ['with TLS, or connect without', 'LOGIN', ['--tls']],
  ['takes no login', 'TLS', ['--ca-file', fixture('ca.pem'), '--user', 'a:b']],
])('the wrong protocol says: %s', async (message, listener, flags) => {
  expect((await runOttla('topics', '-b', site.addresses[listener], ...flags)).stderr).toContain(message);
});
