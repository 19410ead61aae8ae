/** Real clients log in to Ottla with every method that they support, and are refused cleanly when they should be. */
import { afterAll, describe, expect, test } from 'vitest';
import { byCommands } from './clients/commands.ts';
import { startJava } from './clients/java.ts';
import { byKafkajs } from './clients/kafkajs.ts';
import { findKcat } from './clients/kcat.ts';
import { openSite, SESSION_MS } from './clients/site.ts';
import {
  BRIEF_SESSIONS,
  titleOf,
  UNTRUSTED_BROKER,
  UNTRUSTED_CLIENT,
  WAYS_IN,
  WRONG_PASSWORDS,
} from './clients/ways.ts';

const values = ['a', 'b', 'c', 'd', 'e', 'f'];
const site = await openSite('Ottla');
const java = startJava(site);
afterAll(() => {
  java.close();
  return site.close();
});

const KCAT_WORDS = [
  /SASL authentication error/,
  /certificate verify failed/,
  /unexpected eof|Disconnected|alert/,
];

/**
 * Each client has patterns for its error messages: for a refused login, for a broker that it does not trust, and for a
 * broker that does not trust it.
 */
const CLIENTS = {
  kafkajs: {
    trip: (trip) => byKafkajs(site, trip),
    words: [/SASL .* authentication failed/, /self-signed certificate/, /Connection error|Closed connection/],
  },
  kcat: { ...(await findKcat(site, 'own')), words: KCAT_WORDS },
  'kcat on a new librdkafka': { ...(await findKcat(site, 'new')), words: KCAT_WORDS },
  Java: {
    trip: (trip) => java.trip(trip),
    words: [/SaslAuthenticationException/, /SslAuthenticationException.*PKIX/, /SslAuthenticationException/],
  },
};

describe.each(Object.entries(CLIENTS))('%s', (name, { trip, lacks, words: [login, broker, client] }) => {
  const cell = (title, way, judge, pauseMs = 0) =>
    test.concurrent(`${title}: ${titleOf(way)}`, { timeout: 90_000 }, async (context) => {
      const reason = lacks?.(way);
      context.skip(reason !== undefined, reason);
      await judge(context.expect(trip({ way, topic: await site.newTopic(), values, pauseMs })));
    });

  for (const way of WAYS_IN)
    cell('reads what it wrote', way, (it) => it.resolves.toMatchObject({ read: values }));
  for (const way of WRONG_PASSWORDS) {
    // kafkajs takes the broker's error about its token for a success, and fails at its next request.
    const isDeaf = name === 'kafkajs' && way.mechanism === 'OAUTHBEARER';
    const words = isDeaf ? /current SASL state|Closed connection/ : login;
    cell('is refused with a wrong secret', way, (it) => it.rejects.toThrow(words));
  }
  cell('does not trust a stranger', UNTRUSTED_BROKER, (it) => it.rejects.toThrow(broker));
  cell("is refused with a stranger's certificate", UNTRUSTED_CLIENT, (it) => it.rejects.toThrow(client));

  // kcat cannot be paced, and does not count its logins. commands.test.ts renews a session of the commands.
  if (name !== 'kafkajs' && name !== 'Java') return;
  const renewed = (it) =>
    it.resolves.toEqual({ read: values, renewals: expect.toSatisfy((count) => count > 0) });
  for (const way of BRIEF_SESSIONS) cell('outlasts its session', way, renewed, SESSION_MS / 4);
});

test.each(WAYS_IN.filter(({ mechanism }) => mechanism === 'OAUTHBEARER'))(
  "Ottla's commands get in with a token at $listener",
  async (way) => {
    expect(await byCommands(site, { way, topic: await site.newTopic(), values, pauseMs: 0 })).toEqual({
      read: values,
    });
  },
);
