/**
 * Sends every version of a request as a user with no rights, then with each required ACL removed in turn, and then with
 * just enough rights. That last user also names resources that it may not use, beside those that it may. The refused
 * requests come first, so the later responses show that they changed nothing.
 */
import assert from 'node:assert/strict';
import { memoizeByKey } from '../../../src/api/memoize.ts';
import type { Api, Init } from '../../../src/protocol/codec/schema.ts';
import type { OperationName } from '../../../src/security/operations.ts';
import type { Context, Topic } from '../../harness/context.ts';
import { type Scenario, versionsOf } from '../../harness/scenario.ts';
import { createLog, UNKNOWN_ID } from '../../scenarios/support/requests.ts';
import { codesIn, DENIALS, leavesOf, type Rule, withUsers } from './setup.ts';

type Kind = keyof typeof DENIALS;

/**
 * The ACLs are on `topic`, `groupId` and `transactionalId`. The lists contain those, and in a mixed request also
 * resources without ACLs.
 */
export interface World {
  readonly t: Context;
  readonly version: number;
  readonly topic: Topic;
  readonly groupId: string;
  readonly transactionalId: string;
  readonly topics: Topic[];
  readonly groupIds: string[];
  readonly transactionalIds: string[];
}

interface Options<Response> {
  readonly label?: string;
  readonly versions?: readonly [first: number, last: number];
  /** Set-up that a super user runs once, with the mixed lists. */
  readonly prepare?: (world: World) => Promise<unknown>;
  /**
   * If an ACL on this kind of resource is missing, the response has no error, and leaves out that resource or else the
   * topic.
   */
  readonly omits?: Kind;
  /** The error code for any missing ACL, if it is not the usual code for the ACL's kind of resource. */
  readonly refusal?: number;
  /** Errors that a request with enough rights may still get, mostly because an earlier version has done the work. */
  readonly tolerates?: readonly number[];
  /** The topics do not exist before the request. */
  readonly isNew?: boolean;
  /** Selects what is compared of a successful response, if parts of it differ between brokers. */
  readonly view?: (reply: Response) => unknown;
  /** Sorts every response, for lists that Kafka fills from a hash table. */
  readonly sorted?: (reply: Response) => unknown;
}

export interface Case extends Scenario {
  readonly apiKey: number;
}

const isDenial = (code: number): boolean => Object.values<number>(DENIALS).includes(code);

async function worldsOf(t: Context, isNew: boolean): Promise<[own: World, mixed: World]> {
  const unmade = (label: string): Topic => ({ name: t.name(label), id: UNKNOWN_ID });
  const topic = isNew ? unmade('topic') : await createLog(t, 'topic');
  const [groupId, transactionalId] = [t.name('group'), t.name('txn')];
  const own = {
    t,
    version: 0,
    topic,
    groupId,
    transactionalId,
    topics: [topic],
    groupIds: [groupId],
    transactionalIds: [transactionalId],
  };
  const mixed = {
    ...own,
    topics: [await createLog(t, 'foreign'), topic, unmade('missing')],
    groupIds: [t.name('foreign-group'), groupId],
    transactionalIds: [t.name('foreign-txn'), transactionalId],
  };
  return [own, mixed];
}

export function rights<Request, Response>(
  api: Api<Request, Response>,
  needs: readonly `${OperationName} ${Kind}`[],
  requestOf: (world: World) => Init<NoInfer<Request>> | Promise<Init<NoInfer<Request>>>,
  options: Options<NoInfer<Response>> = {},
): Case {
  const { label, versions: [first, last] = [0, Infinity], omits, tolerates = [], isNew = false } = options;
  const versions = versionsOf(api).filter((version) => version >= first && version <= last);
  const view = (reply: Response): unknown =>
    options.view && !codesIn(reply).some(isDenial) ? options.view(reply) : (options.sorted?.(reply) ?? reply);
  const name = `${api.name}${label ? ` ${label}` : ''} needs ${needs.join(' and ') || 'no right'}`;

  const made = withUsers(name, async (t, newUser) => {
    const [own, mixed] = await worldsOf(t, isNew);
    await options.prepare?.(mixed);
    const names = {
      TOPIC: own.topic.name,
      GROUP: own.groupId,
      TRANSACTIONAL_ID: own.transactionalId,
      CLUSTER: undefined,
    };
    const rules = needs.map((need) => {
      const [operation, kind] = need.split(' ') as [OperationName, Kind];
      return [operation, kind, names[kind]] as const;
    });
    const mentions = (reply: Response, kind: Kind): boolean =>
      leavesOf(reply).some(([, value]) => value === (names[kind] ?? names.TOPIC));

    async function ask(
      who: string,
      given: readonly Rule[],
      worlds: World[],
      make: typeof requestOf,
      check: (reply: Response, world: World) => boolean,
    ): Promise<void> {
      const { connection } = await newUser(who, ...given);
      for (const world of worlds) {
        for (const version of versions) {
          const reply = await connection.call(api, version, await make({ ...world, version }), { view });
          assert.ok(check(reply, world), `v${version} for ${who} gave the codes [${codesIn(reply).join()}]`);
        }
      }
    }

    // Building a request can take several calls, so a request that was refused is reused.
    const once = memoizeByKey<ReturnType<typeof requestOf>>();
    const refusable: typeof requestOf = (world) => once(String(world.version), () => requestOf(world));
    // With no rights at all, the first rule is the one that is missed.
    const lacks = rules.map((rule) => ({
      who: `all but ${rule[0]} ${rule[1]}`,
      rule,
      given: rules.filter((each) => each !== rule),
    }));
    if (rules.length > 1) lacks.unshift({ who: 'no rights', rule: rules[0]!, given: [] });
    for (const {
      who,
      rule: [, kind],
      given,
    } of lacks) {
      await ask(who, given, [own], refusable, (reply) =>
        kind === omits
          ? codesIn(reply).length === 0 && !mentions(reply, kind)
          : codesIn(reply).includes(options.refusal ?? DENIALS[kind]),
      );
    }
    await ask('just enough', rules, [own, mixed], requestOf, (reply, world) => {
      const codes = codesIn(reply);
      return (
        world === mixed ||
        (codes.every((code) => tolerates.includes(code)) && (!omits || mentions(reply, omits)))
      );
    });
  });
  return { ...made, apiKey: api.key };
}
