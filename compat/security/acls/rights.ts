/**
 * Puts every version of a request as a user with no rights, with each needed rule taken away in turn, and with just
 * enough. That last user also names what is not its own beside what is. The refusals come first, so the answers after
 * them show that they changed nothing.
 */
import assert from 'node:assert/strict';
import { onceEach } from '../../../src/api/once-each.ts';
import type { Api, Init } from '../../../src/protocol/codec/schema.ts';
import type { OperationName } from '../../../src/security/operations.ts';
import type { Context, Topic } from '../../harness/context.ts';
import { type Scenario, versionsOf } from '../../harness/scenario.ts';
import { createLog, UNKNOWN_ID } from '../../scenarios/support/requests.ts';
import { codesIn, DENIALS, leavesOf, type Rule, withUsers } from './setup.ts';

type Kind = keyof typeof DENIALS;

/** The rules are on `topic`, `groupId` and `transactionalId`. The lists hold those, and in a mixed request others too. */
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
  /** Done once, by a super user, with the mixed lists. */
  readonly prepare?: (world: World) => Promise<unknown>;
  /** For want of a rule on this kind, the reply has no error, and leaves out that resource or else the topic. */
  readonly omits?: Kind;
  /** The code for want of any rule, where it is not that of the rule's kind. */
  readonly refusal?: number;
  /** Errors that a request with enough rights may still get, mostly because an earlier version has done the work. */
  readonly tolerates?: readonly number[];
  /** The topics are yet to be made. */
  readonly isNew?: boolean;
  /** Of a reply that is no refusal, where parts of it are the broker's own. */
  readonly view?: (reply: Response) => unknown;
  /** Of every reply, where Kafka fills a list from a hash table. */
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

    // Making a request can take several calls, and one that was refused is as good as new.
    const once = onceEach<ReturnType<typeof requestOf>>();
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
