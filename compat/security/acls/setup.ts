/** Brokers with an authorizer and many users, and a scenario's way to give those users rules. */
import assert from 'node:assert/strict';
import { STANDARD_AUTHORIZER } from '../../../src/config/security/authorizer.ts';
import {
  AclResourceType,
  ANY,
  CLUSTER_NAME,
  PatternType,
  AclPermissionType,
} from '../../../src/metadata/acls.ts';
import { type AclCreation, CreateAcls } from '../../../src/protocol/messages/create-acls.ts';
import { DeleteAcls, type DeleteAclsFilter } from '../../../src/protocol/messages/delete-acls.ts';
import { DescribeAcls } from '../../../src/protocol/messages/describe-acls.ts';
import { SaslAuthenticate } from '../../../src/protocol/messages/sasl-authenticate.ts';
import { SaslHandshake } from '../../../src/protocol/messages/sasl-handshake.ts';
import type { ResourceKind } from '../../../src/security/authorizer.ts';
import { Operation, type OperationName } from '../../../src/security/operations.ts';
import { LOOPBACK } from '../../harness/broker.ts';
import type { Connection } from '../../harness/connection.ts';
import type { Context } from '../../harness/context.ts';
import { type Scenario, scenario } from '../../harness/scenario.ts';
import { type Kind, prepareTarget, type Target } from '../../harness/target.ts';
import type { Address } from '../../harness/wire.ts';

const USER_COUNT = 400;
const QUIET = { unrecorded: true };

const passwords = Array.from({ length: USER_COUNT }, (_, index) => `user_u${index}="secret"`).join(' ');

/**
 * The launchers' second listener takes PLAIN here, whatever its name. The plaintext listeners, whose clients are
 * ANONYMOUS, serve the launcher and Kafka's own requests.
 */
export const SETTINGS = {
  'authorizer.class.name': STANDARD_AUTHORIZER,
  'super.users': 'User:admin; User:ANONYMOUS',
  'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SCRAM:SASL_PLAINTEXT',
  'delegation.token.secret.key': 'the key of all tokens',
  'sasl.enabled.mechanisms': 'PLAIN',
  'listener.name.scram.plain.sasl.jaas.config': `org.apache.kafka.common.security.plain.PlainLoginModule required user_admin="secret" ${passwords};`,
  'offsets.topic.num.partitions': '1',
  'transaction.state.log.num.partitions': '1',
  'group.initial.rebalance.delay.ms': '0',
  'group.consumer.assignment.interval.ms': '0',
  'group.streams.assignment.interval.ms': '0',
  'group.streams.initial.rebalance.delay.ms': '0',
};

/** The broker as its SASL listener shows it. */
export async function securedTarget(
  kind: Kind,
  open: Address,
  port: number,
  prefix: string,
): Promise<Target> {
  const address = { host: LOOPBACK, port };
  return { ...(await prepareTarget(kind, open, prefix)), address, advertised: address };
}

/** An ACL that allows the operation on a literal name from any host, unless `rest` says otherwise. */
export type Rule = readonly [OperationName, ResourceKind, name?: string, rest?: Partial<AclCreation>];

export const DENY = { permissionType: AclPermissionType.DENY };
export const PREFIXED = { resourcePatternType: PatternType.PREFIXED };

export const ANY_RULE: DeleteAclsFilter = {
  resourceTypeFilter: ANY,
  resourceNameFilter: null,
  patternTypeFilter: ANY,
  principalFilter: null,
  hostFilter: null,
  operation: ANY,
  permissionType: ANY,
};

export function creationOf(
  principal: string,
  [operation, kind, resourceName = CLUSTER_NAME, rest]: Rule,
): AclCreation {
  return {
    resourceType: AclResourceType[kind],
    resourceName,
    resourcePatternType: PatternType.LITERAL,
    principal,
    host: '*',
    operation: Operation[operation],
    permissionType: AclPermissionType.ALLOW,
    ...rest,
  };
}

async function logIn(connection: Connection, user: string): Promise<Connection> {
  await connection.call(SaslHandshake, 1, { mechanism: 'PLAIN' }, QUIET);
  const authBytes = Buffer.from(`\0${user}\0secret`);
  assert.equal((await connection.call(SaslAuthenticate, 2, { authBytes }, QUIET)).errorCode, 0);
  return connection;
}

/** Waits until the principal has `count` ACLs. Kafka applies a change after its response. */
export async function awaitRules(t: Context, principal: string, count: number): Promise<void> {
  await t.main.callUntil(
    DescribeAcls,
    3,
    { ...ANY_RULE, principalFilter: principal },
    ({ resources }) => resources.flatMap(({ acls }) => acls).length === count,
    QUIET,
  );
}

/** Replaces all the rules of a principal. */
export async function setRules(t: Context, principal: string, rules: readonly Rule[]): Promise<void> {
  const { filterResults } = await t.call(
    DeleteAcls,
    3,
    { filters: [{ ...ANY_RULE, principalFilter: principal }] },
    QUIET,
  );
  if (filterResults[0]?.matchingAcls.length) await awaitRules(t, principal, 0);
  await t.call(CreateAcls, 3, { creations: rules.map((rule) => creationOf(principal, rule)) }, QUIET);
  await awaitRules(t, principal, rules.length);
}

export interface User {
  readonly principal: string;
  readonly connection: Connection;
}

/** Logs in a user whom no other scenario has, with just these rules. */
export type NewUser = (label: string, ...rules: Rule[]) => Promise<User>;

const userCounts = new WeakMap<Target, number>();

/** A scenario whose main connection is a super user's. */
export function withUsers(name: string, run: (t: Context, newUser: NewUser) => Promise<void>): Scenario {
  async function start(t: Context): Promise<void> {
    await logIn(t.main, 'admin');
    await run(t, async (label, ...rules) => {
      const index = userCounts.get(t.target) ?? 0;
      userCounts.set(t.target, index + 1);
      const principal = `User:u${index}`;
      t.mask(principal, label);
      await setRules(t, principal, rules);
      return { principal, connection: await logIn(t.connect(label), `u${index}`) };
    });
  }
  return scenario(name, start, { ownBroker: 'it needs an authorizer' });
}

export const DENIALS = { TOPIC: 29, GROUP: 30, CLUSTER: 31, TRANSACTIONAL_ID: 53 } as const;

/** Every value in a reply, with its field's name. */
export function leavesOf(value: unknown, field = ''): [string, unknown][] {
  if (typeof value !== 'object' || value === null || Buffer.isBuffer(value)) return [[field, value]];
  return Object.entries(value).flatMap(([name, inner]) => leavesOf(inner, name));
}

/** Returns the distinct error codes in a response, except 0. */
export function codesIn(reply: unknown): number[] {
  const codes = leavesOf(reply).filter(
    ([field, code]) => /^(partitionE|e)rrorCode$/.test(field) && code !== 0,
  );
  return [...new Set(codes.map(([, code]) => Number(code)))].sort((a, b) => a - b);
}
