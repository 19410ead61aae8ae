import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { encode } from '../../src/protocol/codec/codec.ts';
import { DelegationTokenRecord } from '../../src/protocol/messages/metadata-records.ts';
import { ConfigRecord, UserScramCredentialRecord } from '../../src/protocol/messages/metadata-records.ts';
import { buildBatch } from '../../src/protocol/records/builder.ts';
import { ottla, temporaryDirectory } from '../cli/support.ts';

const LOG = '__cluster_metadata-0/00000000000000000000.log';
const [TOPIC, BROKER] = [2, 4];
const SECRET = 'pwd'.repeat(4);
const ANY_SPELLING = /pwdpwd|cHdkcHdk/;

const framed = (schema, body, version = 0) =>
  Buffer.concat([Buffer.of(1, schema.type, version), encode(schema, 0, body)]);
const setting = (name, value, resourceType = BROKER) => framed(ConfigRecord, { resourceType, name, value });
const key = Buffer.from(SECRET);
const credential = { name: 'ann', mechanism: 1, salt: key, storedKey: key, serverKey: key, iterations: 4096 };

const SOUND = [
  framed(UserScramCredentialRecord, credential),
  framed(DelegationTokenRecord, { owner: 'User:ann', tokenId: SECRET }),
  setting('listener.name.out.ssl.keystore.password', SECRET),
  setting('listener.name.out.plain.sasl.jaas.config', `M required user_ann="${SECRET}";`),
  setting('ssl.keystore.key', SECRET),
  setting('a.plugin.token', SECRET),
  setting('a.plugin.token', SECRET, BROKER ^ 1),
  setting('a.plugin.password', SECRET, TOPIC),
  setting('sasl.oauthbearer.jwks.endpoint.url', `https://ann:${SECRET}@issuer.example/keys`),
  setting('log.retention.ms', '4242'),
  setting('retention.ms', '4343', TOPIC),
];
const NEWER = framed(UserScramCredentialRecord, credential, 9);
const MALFORMED = Buffer.concat([SOUND[0], Buffer.of(0)]);

/** Runs a command in a directory that has a metadata log, and a copy of its intact records outside any partition. */
async function output(line) {
  const cwd = temporaryDirectory();
  const batchOf = (values) =>
    buildBatch(
      values.map((value) => ({ key: null, value })),
      { timestamp: 1 },
    ).bytes;
  mkdirSync(path.join(cwd, '__cluster_metadata-0'));
  writeFileSync(path.join(cwd, LOG), batchOf([...SOUND, NEWER, MALFORMED]));
  writeFileSync(path.join(cwd, 'copy.log'), batchOf(SOUND));
  const { stdout, stderr } = await ottla(line.split(' '), { cwd }).ended;
  return (stdout + stderr).replace(/"base64":"(.*?)"/g, (_, text) => atob(text));
}

test.each([
  `${LOG} copy.log --json`,
  `--files ${LOG},copy.log --print-data-log`,
  `--files ${LOG},copy.log --cluster-metadata-decoder`,
  `${LOG} copy.log --json --offsets-decoder`,
])('dump %s shows no secret', async (line) => {
  const shown = await output(`dump ${line}`);
  expect(shown).not.toMatch(ANY_SPELLING);
  for (const text of ['[hidden]', '4242', '4343']) expect(shown).toContain(text);
});

test('only the secret fields are hidden, and --show-secrets shows them', async () => {
  const [hidden, shown] = await Promise.all([output(`dump ${LOG}`), output(`dump ${LOG} --show-secrets`)]);
  expect(hidden).not.toMatch(ANY_SPELLING);
  expect(hidden).toContain(
    '{"name":"ann","mechanism":1,"salt":"[hidden]","storedKey":"[hidden]","serverKey":"[hidden]","iterations":4096}',
  );
  expect(hidden).toContain('https://[hidden]@issuer.example/keys');
  expect(shown).toContain(`"storedKey":"${key.toString('base64')}"`);
  expect(shown).toContain(`"name":"ssl.keystore.key","value":"${SECRET}"`);
  expect(shown).not.toContain('[hidden]');
});
