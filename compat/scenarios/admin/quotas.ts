import type { Init } from '../../../src/protocol/codec/schema.ts';
import {
  AlterClientQuotas,
  type AlterClientQuotasResponse,
  type EntryData,
} from '../../../src/protocol/messages/alter-client-quotas.ts';
import {
  type ComponentData,
  DescribeClientQuotas,
} from '../../../src/protocol/messages/describe-client-quotas.ts';
import { assert } from '../../harness/assert.ts';
import type { Context } from '../../harness/context.ts';
import { scenario } from '../../harness/scenario.ts';
import {
  awaitQuotas,
  type Entity,
  entityText,
  exactly,
  OWN_BROKER,
  quotaEntry,
  quotaLines,
  setQuota,
  SORTED,
  type Values,
} from '../support/quotas.ts';

const anyName = (entityType: string): ComponentData => ({ entityType, matchType: 2, match: null });

async function alter(t: Context, entries: EntryData[], validateOnly = false): Promise<number[]> {
  const view = (reply: AlterClientQuotasResponse): unknown[] =>
    reply.entries
      .map(({ entity, errorCode, errorMessage }) => ({ entity: entityText(entity), errorCode, errorMessage }))
      .sort((a, b) => a.entity.localeCompare(b.entity));
  const reply = await t.call(AlterClientQuotas, 1, { entries, validateOnly }, { view });
  return reply.entries.map(({ errorCode }) => errorCode).sort((a, b) => a - b);
}

export default [
  scenario(
    'every version sets, describes and removes each key',
    async (t) => {
      await t.eachVersion(AlterClientQuotas, async (version) => {
        const user = t.name(`CN=ü ${version}`);
        const values = {
          consumer_byte_rate: 2 ** 63,
          controller_mutation_rate: 0.5,
          producer_byte_rate: 1024,
          request_percentage: 12.5,
        };
        await setQuota(t, { user }, values, version);
        assert.deepEqual(
          await awaitQuotas(t, { user }, 4, version),
          Object.entries(values).map(([key, value]) => `user=${user} ${key}=${value}`),
        );
        await setQuota(
          t,
          { user },
          Object.fromEntries(Object.keys(values).map((key) => [key, null])),
          version,
        );
        await awaitQuotas(t, { user }, 0, version);

        const ip = `192.0.2.${version + 1}`;
        await setQuota(t, { ip }, { connection_creation_rate: 7 }, version);
        assert.deepEqual(await awaitQuotas(t, { ip }, 1, version), [`ip=${ip} connection_creation_rate=7`]);
        await setQuota(t, { ip }, { connection_creation_rate: null }, version);
      });
    },
    OWN_BROKER,
  ),

  scenario(
    'a filter matches names, defaults and any name, strictly or not',
    async (t) => {
      const [user, app] = [t.name('user'), t.name('app')];
      const entities: Entity[] = [
        { user },
        { user, 'client-id': app },
        { user, 'client-id': null },
        { user: null, 'client-id': app },
        { 'client-id': app },
      ];
      for (const [index, entity] of entities.entries())
        await setQuota(t, entity, { producer_byte_rate: index + 1 });
      await awaitQuotas(t, { 'client-id': app }, 1);

      const cases: [ComponentData[], boolean, number[]][] = [
        [exactly({ user }), false, [1, 2, 3]],
        [exactly({ user }), true, [1]],
        [exactly({ 'client-id': app }), false, [2, 4, 5]],
        [exactly({ user, 'client-id': null }), false, [3]],
        [exactly({ user: null, 'client-id': app }), true, [4]],
        [[...exactly({ user }), anyName('client-id')], true, [2, 3]],
        [[anyName('user'), ...exactly({ 'client-id': app })], false, [2, 4]],
        [exactly({ user: t.name('nobody') }), false, []],
        [[], true, []],
      ];
      const valuesIn = (lines: string[]): number[] =>
        lines.map((line) => Number(line.at(-1))).sort((a, b) => a - b);
      for (const [components, strict, expected] of cases) {
        const reply = await t.call(DescribeClientQuotas, 1, { components, strict }, SORTED);
        assert.deepEqual(valuesIn(quotaLines(reply)), expected);
      }
      const all = quotaLines(await t.call(DescribeClientQuotas, 1, {}, { unrecorded: true }));
      assert.deepEqual(
        valuesIn(all.filter((line) => line.includes(user) || line.includes(app))),
        [1, 2, 3, 4, 5],
      );
    },
    OWN_BROKER,
  ),

  scenario('a bad filter is refused', async (t) => {
    const cases: [Init<ComponentData>[], number][] = [
      [[anyName('')], 42],
      [[anyName('topic')], 35],
      [[anyName('user'), anyName('user')], 42],
      [[anyName('ip'), anyName('client-id')], 42],
      [[{ entityType: 'user', matchType: 0, match: null }], 42],
      [[{ entityType: 'user', matchType: 1, match: 'alice' }], 42],
      [[{ entityType: 'user', matchType: 2, match: 'alice' }], 42],
      [[{ entityType: 'user', matchType: 3, match: null }], 42],
    ];
    await t.eachVersion(DescribeClientQuotas, async (version) => {
      for (const [components, code] of cases) {
        const { errorCode, entries } = await t.call(DescribeClientQuotas, version, { components });
        assert.deepEqual([errorCode, entries], [code, null]);
      }
    });
  }),

  scenario(
    'a bad entity, key or value gives 42, and changes nothing of that entity',
    async (t) => {
      const user = t.name('user');
      const rate = { producer_byte_rate: 5 };
      const cases: [Entity, Values][] = [
        [{}, rate],
        [{ topic: 'orders' }, rate],
        [{ user: '' }, rate],
        [{ user, 'client-id': '' }, rate],
        [{ user, ip: '192.0.2.9' }, rate],
        [{ ip: '1:2:x' }, { connection_creation_rate: 5 }],
        [{ ip: '192.0.2.9' }, rate],
        [{ ip: '192.0.2.9' }, { connection_creation_rate: 2 ** 31 }],
        [{ user }, { connection_creation_rate: 5 }],
        [{ user }, { ...rate, speed: 5 }],
        ...[0, -1, 1.5, 1e19, NaN, Infinity].map((value): [Entity, Values] => [
          { user },
          { ...rate, consumer_byte_rate: value },
        ]),
      ];
      for (const [entity, values] of cases)
        assert.deepEqual(await alter(t, [quotaEntry(entity, values)]), [42]);
      const { entity, ops } = quotaEntry({ user }, rate);
      assert.deepEqual(await alter(t, [{ entity, ops: [...ops, ...ops] }]), [42]);

      assert.deepEqual(await alter(t, [quotaEntry({ user }, rate)], true), [0]);
      assert.deepEqual(await alter(t, [quotaEntry({ user }, { speed: null })]), [0]);
      assert.deepEqual(await alter(t, []), []);
      const other = { user: t.name('other') };
      assert.deepEqual(
        await alter(t, [quotaEntry({ user }, { speed: 1 }), quotaEntry(other, rate)]),
        [0, 42],
      );
      await awaitQuotas(t, other, 1);
      await awaitQuotas(t, { user }, 0);
    },
    OWN_BROKER,
  ),

  scenario(
    'of an entity that is listed twice the first counts, and of a type the last',
    async (t) => {
      const [first, last] = [{ user: t.name('first') }, { user: t.name('last') }];
      const twice = [1, 2].map((value) => quotaEntry(first, { producer_byte_rate: value }));
      assert.deepEqual(await alter(t, twice), [42]);
      const { entity, ops } = quotaEntry(last, { producer_byte_rate: 3 });
      assert.deepEqual(await alter(t, [{ entity: [...quotaEntry(first, {}).entity, ...entity], ops }]), [0]);
      assert.deepEqual(await awaitQuotas(t, last, 1), [`user=${last.user} producer_byte_rate=3`]);
      assert.deepEqual(await awaitQuotas(t, first, 1), [`user=${first.user} producer_byte_rate=1`]);
    },
    OWN_BROKER,
  ),

  scenario(
    'more than 10,000 changes at once give 44',
    async (t) => {
      const values = { producer_byte_rate: 1, consumer_byte_rate: 1, request_percentage: 1 };
      const entries = Array.from({ length: 3334 }, (_, index) =>
        quotaEntry({ user: t.name(`${index}`) }, values),
      );
      const view = (reply: AlterClientQuotasResponse): unknown => [reply.entries.length, reply.entries[0]];
      const reply = await t.call(AlterClientQuotas, 1, { entries, validateOnly: true }, { view });
      assert.deepEqual(new Set(reply.entries.map(({ errorCode }) => errorCode)), new Set([44]));
    },
    OWN_BROKER,
  ),
];
