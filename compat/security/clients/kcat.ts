import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pipInstall, run, versionIn } from '../../clients/install.ts';
import { pipeLines } from '../../harness/command.ts';
import { fixture, LISTENERS, PASSWORD, type Site } from './site.ts';
import { hasTls, isUnsigned, type Outcome, type Trip, type Way } from './ways.ts';

const needsOidc = (way: Way): boolean => way.mechanism === 'OAUTHBEARER' && !isUnsigned(way);

/** kcat on the librdkafka of Python's client, which is newer and more complete than a distribution's. */
async function preloading(): Promise<string[]> {
  const libraries = join(await pipInstall('confluent-kafka/requirements.txt'), 'confluent_kafka.libs');
  const library = readdirSync(libraries).find((name) => name.startsWith('librdkafka'));
  return [`LD_PRELOAD=${join(libraries, library!)}`];
}

export interface Kcat {
  /** Returns why kcat cannot log in this way, or undefined if it can. */
  readonly lacks: (way: Way) => string | undefined;
  readonly trip: (trip: Trip) => Promise<Outcome>;
}

export async function findKcat(site: Site, library: 'own' | 'new'): Promise<Kcat> {
  const canPreload = library === 'new' && process.platform === 'linux';
  const command = [...(canPreload ? await preloading() : []), 'kcat'];
  const about = await run('env', [...command, '-V']);
  const version = versionIn(about, /librdkafka (\S+)/);
  return {
    trip: (trip) => byKcat(command, site, trip),
    lacks(way) {
      if (library === 'new' && !canPreload) return 'only Linux has LD_PRELOAD';
      if (needsOidc(way) && !/\boidc\b/.test(about))
        return 'its librdkafka was built without libcurl, so it cannot fetch a token';
      if (way.mechanism?.startsWith('SCRAM') && version.localeCompare('2.6.1', 'en', { numeric: true }) < 0)
        return `librdkafka ${version} sends a wrong SCRAM nonce, which Kafka 4.4.0 refuses too`;
      return undefined;
    },
  };
}

function loginOf(way: Way, { issuer }: Site): Record<string, string> {
  const { user = 'alice', password = PASSWORD } = way;
  if (isUnsigned(way))
    return { 'enable.sasl.oauthbearer.unsecure.jwt': 'true', 'sasl.oauthbearer.config': `principal=${user}` };
  if (!needsOidc(way)) return { 'sasl.username': user, 'sasl.password': password };
  return {
    'sasl.oauthbearer.method': 'oidc',
    'sasl.oauthbearer.client.id': user,
    'sasl.oauthbearer.client.secret': password,
    'sasl.oauthbearer.token.endpoint.url': issuer.tokenUrl,
  };
}

async function byKcat(command: string[], site: Site, { way, topic, values }: Trip): Promise<Outcome> {
  const { listener, mechanism, ca = 'ca.pem', certificate } = way;
  const settings = {
    'security.protocol': LISTENERS[listener],
    ...(hasTls(way) && { 'ssl.ca.location': fixture(ca) }),
    ...(certificate && {
      'ssl.certificate.location': fixture(certificate),
      'ssl.key.location': fixture(certificate),
    }),
    ...(mechanism && { 'sasl.mechanism': mechanism, ...loginOf(way, site) }),
  };
  const flags = [
    '-b',
    site.addresses[listener],
    ...Object.entries(settings).flatMap((pair) => ['-X', pair.join('=')]),
  ];
  await pipeLines('env', [...command, ...flags, '-P', '-t', topic], values);
  const reading = ['-G', topic, '-X', 'auto.offset.reset=earliest', '-c', String(values.length), topic];
  return { read: await pipeLines('env', [...command, ...flags, ...reading]) };
}
