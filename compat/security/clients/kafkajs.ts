import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Kafka, logLevel, Partitioners, type SASLOptions } from 'kafkajs';
import { tokenParts } from './issuer.ts';
import { fixture, PASSWORD, type Site } from './site.ts';
import { hasTls, isUnsigned, type Outcome, type Trip, type Way } from './ways.ts';

function saslOf(way: Way, { issuer }: Site): SASLOptions | undefined {
  const { mechanism, user = 'alice', password = PASSWORD } = way;
  if (mechanism === undefined) return undefined;
  if (mechanism !== 'OAUTHBEARER')
    return { mechanism: mechanism.toLowerCase() as 'plain', username: user, password };
  async function oauthBearerProvider(): Promise<{ value: string }> {
    if (isUnsigned(way)) return { value: `${tokenParts({ alg: 'none' }, { sub: user })}.` };
    const headers = { authorization: `Basic ${btoa(`${user}:${password}`)}` };
    const response = await fetch(issuer.tokenUrl, { method: 'POST', headers });
    return { value: ((await response.json()) as { access_token: string }).access_token };
  }
  return { mechanism: 'oauthbearer', oauthBearerProvider };
}

export async function byKafkajs(site: Site, { way, topic, values, pauseMs }: Trip): Promise<Outcome> {
  const own = way.certificate && readFileSync(fixture(way.certificate));
  const sasl = saslOf(way, site);
  const kafka = new Kafka({
    brokers: [site.addresses[way.listener]],
    ssl: hasTls(way) && { ca: [readFileSync(fixture(way.ca ?? 'ca.pem'))], key: own, cert: own },
    ...(sasl && { sasl }),
    connectionTimeout: 20_000,
    // With its default of 10 s, kafkajs would log in again within a second, which Kafka refuses.
    reauthenticationThreshold: 800,
    // There are no retries, so that a lost connection fails the test.
    retry: { retries: 0 },
    logLevel: logLevel.NOTHING,
  });
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  const consumer = kafka.consumer({ groupId: topic, maxWaitTimeInMs: 100, retry: { retries: 0 } });
  let renewals = 0;
  producer.on(
    producer.events.REQUEST,
    ({ payload }) => void (renewals += Number(payload.apiName === 'SaslHandshake')),
  );
  const read: string[] = [];
  const allRead = new Promise<void>((resolve, reject) => {
    consumer.on(consumer.events.CRASH, ({ payload }) => reject(payload.error));
    consumer.on(consumer.events.END_BATCH_PROCESS, () => {
      if (read.length >= values.length) resolve();
    });
  });
  async function produce(): Promise<void> {
    for (const [index, value] of values.entries()) {
      await producer.send({ topic, messages: [{ value }] });
      // From here on the client has all its connections, so each SASL handshake is a re-authentication.
      if (index === 0) renewals = 0;
      await sleep(pauseMs);
    }
  }
  try {
    await producer.connect();
    await consumer.connect();
    await consumer.subscribe({ topic, fromBeginning: true });
    const running = consumer.run({
      eachMessage: async ({ message }) => void read.push(String(message.value)),
    });
    await Promise.all([running, allRead, produce()]);
    return { read, renewals };
  } finally {
    await Promise.all([producer.disconnect(), consumer.disconnect()]);
  }
}
