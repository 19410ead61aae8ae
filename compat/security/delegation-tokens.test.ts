/** Delegation tokens with Kafka's own tools, in a directory that changes hands, and under Kafka's controller. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import {
  CreateDelegationToken,
  type CreateDelegationTokenResponse as Token,
} from '../../src/protocol/messages/create-delegation-token.ts';
import { DescribeDelegationToken } from '../../src/protocol/messages/describe-delegation-token.ts';
import { ExpireDelegationToken } from '../../src/protocol/messages/expire-delegation-token.ts';
import { RenewDelegationToken } from '../../src/protocol/messages/renew-delegation-token.ts';
import { type Broker, freePorts, LOOPBACK } from '../harness/broker.ts';
import { fullTest } from '../harness/full.ts';
import { until } from '../harness/wait.ts';
import type { Wire } from '../harness/wire.ts';
import { clusterOptions, launchKafka } from '../kafka/launch.ts';
import { writeProperties } from '../kafka/node-files.ts';
import { launchOttla, runOttla } from '../ottla/launch.ts';
import { startJvm } from '../tools/jvm.ts';
import { Visitor } from './sasl/visitor.ts';

const MODULES = 'org.apache.kafka.common.security';
const NO_SECRET = {
  'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256',
  'listener.name.scram.plain.sasl.jaas.config': `${MODULES}.plain.PlainLoginModule required user_alice="pw";`,
};
const SETTINGS = { ...NO_SECRET, 'delegation.token.secret.key': 'the key of all tokens' };

function scratch(): string {
  const directory = mkdtempSync(join(tmpdir(), 'ottla-tokens-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

async function owned(launch: Promise<Broker>): Promise<Broker> {
  const broker = await launch;
  onTestFinished(() => broker.dispose());
  return broker;
}

function visit(port: number): Visitor {
  const visitor = new Visitor({ host: LOOPBACK, port });
  onTestFinished(() => visitor.wire.close());
  return visitor;
}

async function aliceAt(port: number): Promise<Wire> {
  const visitor = visit(port);
  expect(await visitor.logIn('PLAIN', '\0alice\0pw')).toBe('ok');
  return visitor.wire;
}

async function logsIn(port: number, { tokenId: name, hmac }: Token): Promise<boolean> {
  return (
    (await visit(port).scram({ name, password: hmac.toString('base64'), extensions: ',tokenauth=true' })) ===
    'ok'
  );
}

fullTest(
  "kafka-delegation-tokens manages a token, with which Java's clients and Ottla's commands log in",
  async () => {
    const [scramPort] = (await freePorts(1)) as [number];
    await owned(launchOttla({ settings: SETTINGS, scramPort }));
    const [jvm, directory] = [startJvm(), scratch()];
    onTestFinished(() => jvm.close());
    const login = (mechanism: string, jaas: string): string =>
      writeProperties(join(directory, mechanism), {
        'security.protocol': 'SASL_PLAINTEXT',
        'sasl.mechanism': mechanism,
        'sasl.jaas.config': jaas,
      });
    const server = `${LOOPBACK}:${scramPort}`;
    const alice = login(
      'PLAIN',
      `${MODULES}.plain.PlainLoginModule required username="alice" password="pw";`,
    );
    async function run(
      tool: Parameters<typeof jvm.run>[0],
      file: string,
      args: string,
      input = '',
    ): Promise<string> {
      const result = await jvm.run(
        tool,
        ['--bootstrap-server', server, '--command-config', file, ...args.split(' ')],
        input,
      );
      expect(result.exitCode, result.stderr).toBe(0);
      return result.stdout;
    }

    const created = await run(
      'delegation-tokens',
      alice,
      '--create --max-life-time-period -1 --renewer-principal User:bob',
    );
    const [, id, hmac] = /^(\S{22}) +(\S{88}) +User:alice +User:alice +\[User:bob\]/m.exec(created) ?? [];
    const worker = login(
      'SCRAM-SHA-256',
      `${MODULES}.scram.ScramLoginModule required username="${id}" password="${hmac}" tokenauth=true;`,
    );
    await run('console-producer', worker, '--topic orders', 'first\n');
    expect(
      await run('console-consumer', worker, '--topic orders --from-beginning --max-messages 1'),
    ).toContain('first');
    expect((await runOttla('topics', '-b', server, '--command-config', worker)).stdout).toContain('orders');
    expect(await run('delegation-tokens', alice, `--renew --renew-time-period -1 --hmac ${hmac}`)).toContain(
      'Completed renew',
    );
    expect(await run('delegation-tokens', alice, '--describe --owner-principal User:alice')).toContain(id);
    await run('delegation-tokens', alice, `--expire --expiry-time-period -1 --hmac ${hmac}`);
    expect(await run('delegation-tokens', alice, '--describe --owner-principal User:alice')).not.toContain(
      id,
    );
  },
);

fullTest(
  'tokens outlast handing the directory from Kafka to Ottla and back, in the log and in a snapshot',
  async () => {
    const [scramPort] = (await freePorts(1)) as [number];
    const dataDir = join(scratch(), 'data');
    const isAlive = new Map<Token, boolean>();
    const snapshots = { 'metadata.log.max.record.bytes.between.snapshots': '1' };
    for (const [launch, more] of [
      [launchKafka, {}],
      [launchOttla, snapshots],
      [launchOttla, {}],
      [launchKafka, {}],
    ] as const) {
      const broker = await owned(launch({ dataDir, scramPort, settings: { ...SETTINGS, ...more } }));
      const alice = await aliceAt(scramPort);
      for (const [token, expected] of isAlive) expect(await logsIn(scramPort, token)).toBe(expected);
      const [kept, removed] = [
        await alice.call(CreateDelegationToken, 3, {}),
        await alice.call(CreateDelegationToken, 3, {}),
      ];
      const expire = { hmac: removed.hmac, expiryTimePeriodMs: -1 };
      await until(
        'the removal',
        () => alice.call(ExpireDelegationToken, 2, expire),
        ({ errorCode }) => errorCode === 0,
      );
      isAlive.set(kept, true).set(removed, false);
      await broker.stop();
    }
  },
  240_000,
);

fullTest(
  "under Kafka's controller, a token from Ottla logs in at both brokers, and one without the key gives 61",
  async () => {
    const [kafkaPort, ottlaPort] = (await freePorts(2)) as [number, number];
    const [options] = await clusterOptions('EAAAAAAAAAAAAAAAAAAAAQ', 1, NO_SECRET);
    const dataDir = join(scratch(), 'data');
    const keyless = await owned(launchKafka({ ...options, dataDir, scramPort: kafkaPort }));
    const unserved = await aliceAt(kafkaPort);
    for (const api of [
      CreateDelegationToken,
      RenewDelegationToken,
      ExpireDelegationToken,
      DescribeDelegationToken,
    ])
      expect((await unserved.call<unknown, { errorCode: number }>(api, 2, {})).errorCode).toBe(61);
    await keyless.stop();

    await owned(
      launchKafka({
        ...options,
        dataDir,
        scramPort: kafkaPort,
        settings: { ...options!.settings, ...SETTINGS },
      }),
    );
    const member = {
      'process.roles': 'broker',
      'node.id': '2',
      'controller.listener.names': 'CONTROLLER',
      'controller.quorum.voters': `1@${LOOPBACK}:${options!.cluster!.controllerPort}`,
    };
    await owned(launchOttla({ scramPort: ottlaPort, settings: { ...SETTINGS, ...member } }));
    const alice = await aliceAt(ottlaPort);
    const token = await alice.call(CreateDelegationToken, 3, {});
    expect([token.errorCode, token.principalName]).toEqual([0, 'alice']);
    for (const port of [ottlaPort, kafkaPort]) await until('a login', () => logsIn(port, token), Boolean);
    expect((await alice.call(RenewDelegationToken, 2, { hmac: token.hmac })).errorCode).toBe(0);
    await alice.call(ExpireDelegationToken, 2, { hmac: token.hmac, expiryTimePeriodMs: -1 });
    for (const port of [ottlaPort, kafkaPort])
      await until(
        'a refusal',
        () => logsIn(port, token),
        (isIn) => !isIn,
      );
  },
  240_000,
);
