import { batchOfSize } from '../scenarios/support/batches.ts';
import { append, createLog, fetchRequest } from '../scenarios/support/requests.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { until } from '../harness/wait.ts';
import { ANY_ORDER, EXIT_CODE_ONLY, NOTHING, type Shell, type StepOptions, WAITS } from './shell.ts';

/** Kafka's order of a user's mechanisms comes from a hash table. */
const ANY_MECHANISM_ORDER: StepOptions = {
  waits: true,
  view: (lines) =>
    lines.map((line) =>
      line
        .split(/ are |, /)
        .sort()
        .join(' | '),
    ),
};

export async function users(sh: Shell): Promise<void> {
  for (const secret of ['SCRAM-SHA-512=[password=two]', 'SCRAM-SHA-256=[iterations=8192,password=one]'])
    await sh.run(
      `configs --alter --user alice --add-config ${secret}`,
      /^Completed updating config for user alice/,
    );
  await sh.run('configs --describe --user alice', /SCRAM-SHA-256=iterations=8192/, ANY_MECHANISM_ORDER);
  await sh.run('configs --alter --user alice --add-config producer_byte_rate=1024', /^Completed updating/);
  await sh.run(
    'configs --describe --entity-type users',
    /producer_byte_rate=1024.0[^]*SCRAM-SHA-512=iterations=4096/,
    ANY_MECHANISM_ORDER,
  );
  await sh.run(
    'configs --alter --user bob --add-config SCRAM-SHA-256=[iterations=20000,password=one]',
    /UnacceptableCredential/,
    EXIT_CODE_ONLY,
  );
  await sh.run(
    'configs --alter --user bob --delete-config SCRAM-SHA-256',
    /ResourceNotFound/,
    EXIT_CODE_ONLY,
  );
  for (const key of ['SCRAM-SHA-256', 'SCRAM-SHA-512', 'producer_byte_rate'])
    await sh.run(`configs --alter --user alice --delete-config ${key}`, /^Completed updating/);
  await sh.run('configs --describe --entity-type users', NOTHING, WAITS);
}

/** The quota entities, from the highest precedence to the lowest. */
const ENTITIES = [
  '--user ANONYMOUS --client app',
  '--user ANONYMOUS --client-defaults',
  '--user ANONYMOUS',
  '--user-defaults --client app',
  '--user-defaults --client-defaults',
  '--user-defaults',
  '--client app',
  '--client-defaults',
];

export async function quotas(sh: Shell): Promise<void> {
  const batchBytes = 200_000;
  const topic = await createLog(sh.t, 'metered');
  await append(sh.t, topic, [batchOfSize(batchBytes)]);
  let connections = 0;

  /**
   * Waits until the client's quota is the expected one, where Infinity means none. A throttled fetch is not counted
   * against the quota, so its delay reveals the quota.
   */
  async function awaitRate(clientId: string, expected: number): Promise<void> {
    const rate = async (): Promise<number> => {
      const connection = sh.t.connect(`${connections++}`);
      const { throttleTimeMs } = await connection.call(Fetch, 12, fetchRequest(topic), { clientId });
      connection.close();
      return throttleTimeMs === 0
        ? Infinity
        : Math.round((batchBytes * 10) / (throttleTimeMs + 10_500)) * 100;
    };
    await until(`a quota of ${expected} for "${clientId}"`, rate, (seen) => seen === expected);
  }

  const rateAt = (index: number): number => (index < ENTITIES.length ? (index + 1) * 100 : Infinity);
  for (const [index, entity] of ENTITIES.entries()) {
    await sh.run(
      `configs --alter ${entity} --add-config consumer_byte_rate=${rateAt(index)}`,
      /^Completed updating/,
    );
    await sh.run(`configs --describe ${entity}`, new RegExp(`consumer_byte_rate=${rateAt(index)}.0`), WAITS);
  }
  await sh.run('configs --describe --entity-type users --entity-type clients', /=100.0/, ANY_ORDER);
  await sh.run('configs --describe --entity-type clients', /=800.0/, ANY_ORDER);
  for (const [index, entity] of ENTITIES.entries()) {
    await awaitRate('app', rateAt(index));
    // An empty client id matches only the quotas that are for a user alone.
    await awaitRate('', index <= 2 ? rateAt(2) : index <= 5 ? rateAt(5) : Infinity);
    await sh.run(`configs --alter ${entity} --delete-config consumer_byte_rate`, /^Completed updating/);
  }
  await awaitRate('app', Infinity);

  for (const entity of ['--ip 192.0.2.1', '--ip-defaults']) {
    await sh.run(
      `configs --alter ${entity} --add-config connection_creation_rate=9000`,
      /^Completed updating/,
    );
    await sh.run(`configs --describe ${entity}`, /connection_creation_rate=9000.0/, WAITS);
    await sh.run(`configs --alter ${entity} --delete-config connection_creation_rate`, /^Completed updating/);
  }
  await sh.run(
    'configs --alter --client app --add-config producer_byte_rate=0.5',
    /InvalidRequest/,
    EXIT_CODE_ONLY,
  );
}
