/**
 * Generates sequences of requests. They draw on so few subjects and schemas that most requests meet what earlier ones
 * have left: a soft-deleted version, a reference, a mode or a namesake in another context.
 */
import { guidOf } from '../../../src/registry/guid.ts';
import { COMPATIBILITY_LEVELS } from '../../../src/schemas/levels.ts';
import { Dice } from '../../harness/dice.ts';
import type { Sequence, Step } from './sequence.ts';

const STEPS = 100;
const SUBJECTS = ['a', 'a', 'a', 'b', 'b', 'r', ':.c:a', ':.c:r'];

const field = (name: string, type: string, more = {}): object => ({ name, type, ...more });

/** These differ in what reads what, so that each level refuses other pairs. */
const FIELD_LISTS = [
  [field('x', 'int')],
  [field('x', 'long')],
  [field('x', 'int'), field('y', 'int', { default: 0 })],
  [field('x', 'int'), field('y', 'int')],
  [field('x', 'int', { b: 1, a: 2 })],
  [field('x', 'int', { a: 2, b: 1 })],
  [field('x', 'string', { default: '' })],
  [],
];

function generateSteps(dice: Dice, idBase: number): Step[] {
  const rarely = <T>(odds: number, make: () => T): T | undefined => (dice.oneIn(odds) ? make() : undefined);
  const subject = (): string => dice.pick(SUBJECTS);
  const version = (): string | number => dice.pick([1, 1, 2, 2, 3, 4, 'latest', 'latest']);
  const id = (): number => idBase + dice.between(1, 8);
  const scope = (): string =>
    dice.pick(['', '', '/:.c:', '/:.__GLOBAL:', `/${subject()}`, `/${subject()}`, '/a']);
  const query = (...names: string[]): string =>
    `?${names
      .filter(() => dice.oneIn(3))
      .map((name) => (name.includes('=') ? name : `${name}=true`))
      .join('&')}`;
  // The doc keeps the schemas of one sequence apart from those of all others.
  const record = (name: string, fields: object[]): string =>
    JSON.stringify({ type: 'record', name, doc: `${idBase}`, fields });
  const metadata = (): object =>
    dice.pick([{}, { properties: { v: '1' } }, { properties: { v: '2', w: '1' } }, { tags: { x: ['PII'] } }]);
  const [hasMetadata, hasReferences] = [dice.oneIn(2), dice.oneIn(2)];

  function schema(): object {
    const extra = { metadata: hasMetadata ? rarely(3, metadata) : undefined };
    if (dice.oneIn(12))
      return {
        schemaType: 'JSON',
        schema: `{"title":"${idBase}","type":"${dice.pick(['number', 'integer'])}"}`,
        ...extra,
      };
    if (!hasReferences || !dice.oneIn(3)) return { schema: record('R', dice.pick(FIELD_LISTS)), ...extra };
    const references = [
      { name: 'R', subject: dice.pick(['r', 'r', 'a', ':.c:r']), version: dice.pick([1, 1, 2, -1]) },
    ];
    return { schema: record('Outer', [field('inner', 'R')]), references, ...extra };
  }
  const config = (): object => ({
    compatibility: dice.oneIn(4) ? undefined : dice.pick([...COMPATIBILITY_LEVELS, 'NONE', 'NONE']),
    normalize: rarely(4, () => dice.pick([true, false, null])),
    compatibilityGroup: hasMetadata ? rarely(4, () => dice.pick(['v', null])) : undefined,
    defaultMetadata: hasMetadata ? rarely(6, metadata) : undefined,
    overrideMetadata: hasMetadata ? rarely(8, metadata) : undefined,
  });
  const mode = (): string =>
    dice.pick(['READWRITE', 'READWRITE', 'IMPORT', 'IMPORT', 'READONLY', 'READONLY_OVERRIDE']);
  const guid = (): string => guidOf({ schemaType: 'AVRO', schema: record('R', dice.pick(FIELD_LISTS)) });

  const choices: [weight: number, make: () => Step][] = [
    [28, () => [`POST /subjects/${subject()}/versions${query('normalize')}`, schema()]],
    [
      hasMetadata ? 3 : 0,
      () => [`POST /subjects/${subject()}/versions`, { ...schema(), version: dice.pick([-1, -1, 1, 2, 3]) }],
    ],
    [hasMetadata ? 1 : 0, () => [`POST /subjects/${subject()}/versions`, { metadata: rarely(2, metadata) }]],
    [
      4,
      () => [
        `POST /subjects/${subject()}/versions`,
        { ...schema(), id: id(), version: rarely(2, () => dice.between(5, 40)) },
      ],
    ],
    [8, () => [`POST /subjects/${subject()}${query('normalize', 'deleted')}`, schema()]],
    [
      5,
      () => [
        `POST /compatibility/subjects/${subject()}/versions${dice.pick(['', `/${version()}`])}${query('verbose')}`,
        schema(),
      ],
    ],
    [8, () => [`DELETE /subjects/${subject()}/versions/${version()}${query('permanent')}`]],
    [4, () => [`DELETE /subjects/${subject()}${query('permanent')}`]],
    [5, () => [`PUT /config${scope()}`, config()]],
    [2, () => [`PUT /mode${scope()}${query('force')}`, { mode: mode() }]],
    [4, () => [`DELETE /${dice.pick(['config', 'mode', 'mode'])}${scope()}`]],
    [3, () => [`GET /${dice.pick(['config', 'mode'])}${scope()}${query('defaultToGlobal')}`]],
    [2, () => [`GET /subjects${query('deleted', 'deletedOnly', 'subjectPrefix=a')}`]],
    [3, () => [`GET /subjects/${subject()}/versions${query('deleted', 'deletedOnly', 'deletedAsNegative')}`]],
    [
      5,
      () => [
        `GET /subjects/${subject()}/versions/${version()}${dice.pick(['', '', '/schema', '/referencedby'])}${query('deleted')}`,
      ],
    ],
    [1, () => [`GET /subjects/${subject()}/metadata${query('key=v&value=1', 'deleted')}`]],
    [
      6,
      () => [
        `GET /schemas/ids/${id()}${dice.pick(['', '', '/subjects', '/versions'])}${query(`subject=${subject()}`, 'deleted')}`,
      ],
    ],
    [1, () => [`GET /schemas/guids/${guid()}${dice.pick(['', '/ids'])}`]],
    [2, () => [`GET /schemas${query('subjectPrefix=:*:', 'deleted', 'latestOnly', 'offset=1&limit=3')}`]],
  ];
  const weighted = choices.flatMap(([weight, make]) => Array.from({ length: weight }, () => make));
  return Array.from({ length: STEPS }, () => dice.pick(weighted)());
}

export function randomSequences(seed: string, count: number): Sequence[] {
  return Array.from({ length: count }, (_, index) => ({
    name: `random sequence ${index}`,
    steps: (idBase) => generateSteps(new Dice(`${seed}/${index}`), idBase),
  }));
}
