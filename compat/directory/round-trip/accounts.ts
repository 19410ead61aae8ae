/**
 * Users with their ACLs and quotas. Each broker's turn checks that all of them work, adds some, and removes parts of
 * others.
 */
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { expect } from 'vitest';
import { ErrorCode } from '../../../src/protocol/errors.ts';
import { AlterUserScramCredentials } from '../../../src/protocol/messages/alter-user-scram-credentials.ts';
import { type AclCreation, CreateAcls } from '../../../src/protocol/messages/create-acls.ts';
import { DeleteAcls } from '../../../src/protocol/messages/delete-acls.ts';
import { DescribeAcls } from '../../../src/protocol/messages/describe-acls.ts';
import { DescribeClientQuotas } from '../../../src/protocol/messages/describe-client-quotas.ts';
import { DescribeUserScramCredentials } from '../../../src/protocol/messages/describe-user-scram-credentials.ts';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { saltPassword, SCRAM_MECHANISMS } from '../../../src/protocol/scram.ts';
import type { Context, Topic } from '../../harness/context.ts';
import { until } from '../../harness/wait.ts';
import { batchOfSize } from '../../scenarios/support/batches.ts';
import { exactly, quotaLines, setQuota } from '../../scenarios/support/quotas.ts';
import { append, createLog, fetchRequest, only } from '../../scenarios/support/requests.ts';
import { asUser, logsIn, passwordOf } from './login.ts';

export const AUTHORIZER = {
  'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
  'super.users': 'User:ANONYMOUS',
};

const [ANY, TOPIC, READ] = [1, 2, 3];
const Pattern = { LITERAL: 3, PREFIXED: 4 };
const Permission = { DENY: 2, ALLOW: 3 };
const SHA_256 = 1;
const ITERATIONS = 5000;
const BYTES_PER_SECOND = 1000;
/**
 * When Kafka 4.4.0 replays a log and a removed credential comes first in its hash table, it forgets every credential of
 * that mechanism. This name hashes to the table's first place, and its credentials are never removed.
 */
const ANCHOR = 'anchor-4';

function rulesOf(user: string): [allow: AclCreation, deny: AclCreation] {
  const rule = { resourceType: TOPIC, principal: `User:${user}`, host: '*', operation: READ };
  return [
    {
      ...rule,
      resourceName: 'door-',
      resourcePatternType: Pattern.PREFIXED,
      permissionType: Permission.ALLOW,
    },
    {
      ...rule,
      resourceName: 'door-shut',
      resourcePatternType: Pattern.LITERAL,
      permissionType: Permission.DENY,
    },
  ];
}

function succeeded(results: readonly { errorCode: number }[]): void {
  assert.deepEqual(new Set(results.map(({ errorCode }) => errorCode)), new Set([0]));
}

/** Returns what the admin requests report about a user. */
async function described(t: Context, user: string): Promise<unknown> {
  const { results } = await t.call(DescribeUserScramCredentials, 0, { users: [{ name: user }] });
  const { resources } = await t.call(DescribeAcls, 3, {
    resourceTypeFilter: ANY,
    resourceNameFilter: null,
    patternTypeFilter: ANY,
    principalFilter: `User:${user}`,
    hostFilter: null,
    operation: ANY,
    permissionType: ANY,
  });
  return {
    credentials: only(results)
      .credentialInfos.map(({ mechanism, iterations }) => `${mechanism}:${iterations}`)
      .sort(),
    rules: resources
      .flatMap(({ resourceName, acls }) =>
        acls.map(({ permissionType }) => `${resourceName}:${permissionType}`),
      )
      .sort(),
    quotas: quotaLines(await t.call(DescribeClientQuotas, 1, { components: exactly({ user }) })),
  };
}

function description(user: string, isWhole: boolean): unknown {
  return {
    credentials: [`1:${ITERATIONS}`, `2:${ITERATIONS}`].slice(isWhole ? 0 : 1),
    rules: [`door-:${Permission.ALLOW}`, `door-shut:${Permission.DENY}`].slice(0, isWhole ? 2 : 1),
    quotas: isWhole ? [`user=${user} consumer_byte_rate=${BYTES_PER_SECOND}`] : [],
  };
}

export class Accounts {
  readonly #scramPort: number;
  /**
   * A whole account has two credentials, an ACL that allows, an ACL that denies, and a quota. The other accounts have
   * had some of these removed.
   */
  readonly #isWhole = new Map<string, boolean>();
  #doors: { open: Topic; shut: Topic } | undefined;
  #turn = 0;

  constructor(scramPort: number) {
    this.#scramPort = scramPort;
  }

  async goOn(t: Context): Promise<void> {
    if (!this.#doors) {
      this.#doors = { open: await createLog(t, 'door-open'), shut: await createLog(t, 'door-shut') };
      // This batch is larger than the quota lets through at once.
      await append(t, this.#doors.open, [batchOfSize(BYTES_PER_SECOND * 12)]);
    }
    const { open, shut } = this.#doors;
    await Promise.all(
      [...this.#isWhole].map(([user, isWhole]) => this.#check(t, user, isWhole, [shut, open])),
    );

    const turn = ++this.#turn;
    if (turn === 1) await this.#make(t, ANCHOR);
    for (const name of ['kept', 'passed-on', 'brief']) await this.#make(t, `${name}-${turn}`);
    await this.#cutBack(t, `brief-${turn}`);
    if (turn > 1) await this.#cutBack(t, `passed-on-${turn - 1}`);
  }

  async #check(t: Context, user: string, isWhole: boolean, topics: Topic[]): Promise<void> {
    const label = `${user} in turn ${this.#turn + 1}`;
    expect(await described(t, user), label).toEqual(description(user, isWhole));
    expect(await logsIn(this.#scramPort, user, 'SCRAM-SHA-256'), label).toBe(isWhole);
    const reads = await asUser(this.#scramPort, user, 'SCRAM-SHA-512', async (wire) => {
      const outcomes = [];
      for (const topic of topics) {
        const { throttleTimeMs, responses } = await wire.call(Fetch, 12, fetchRequest(topic));
        outcomes.push(throttleTimeMs > 0 ? 'throttled' : only(only(responses).partitions).errorCode);
      }
      return outcomes;
    });
    expect(reads, label).toEqual(isWhole ? [ErrorCode.TOPIC_AUTHORIZATION_FAILED, 'throttled'] : [0, 0]);
  }

  async #make(t: Context, user: string): Promise<void> {
    // One request may change a user only once.
    for (const mechanism of SCRAM_MECHANISMS) {
      const salt = randomBytes(16);
      const saltedPassword = saltPassword(mechanism, passwordOf(user), salt, ITERATIONS);
      const upsertions = [
        { name: user, mechanism: mechanism.type, iterations: ITERATIONS, salt, saltedPassword },
      ];
      succeeded((await t.call(AlterUserScramCredentials, 0, { upsertions })).results);
    }
    succeeded((await t.call(CreateAcls, 3, { creations: rulesOf(user) })).results);
    await setQuota(t, { user }, { consumer_byte_rate: BYTES_PER_SECOND });
    await this.#settle(t, user, true);
  }

  async #cutBack(t: Context, user: string): Promise<void> {
    const deletions = [{ name: user, mechanism: SHA_256 }];
    succeeded((await t.call(AlterUserScramCredentials, 0, { deletions })).results);
    const filter = {
      resourceTypeFilter: TOPIC,
      resourceNameFilter: null,
      patternTypeFilter: ANY,
      principalFilter: `User:${user}`,
      hostFilter: null,
      operation: ANY,
      permissionType: Permission.DENY,
    };
    succeeded((await t.call(DeleteAcls, 3, { filters: [filter] })).filterResults);
    await setQuota(t, { user }, { consumer_byte_rate: null });
    await this.#settle(t, user, false);
  }

  async #settle(t: Context, user: string, isWhole: boolean): Promise<void> {
    this.#isWhole.set(user, isWhole);
    await until(
      `the account of ${user}`,
      () => described(t, user),
      (seen) => isDeepStrictEqual(seen, description(user, isWhole)),
    );
  }
}
