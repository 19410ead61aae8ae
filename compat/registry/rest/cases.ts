/** Sequences for each route and each error. The random ones, in random.ts, cover how they combine. */
import { guidOf } from '../../../src/registry/guid.ts';
import type { Sequence, Step } from './sequence.ts';

/** Any two of these records read each other. */
const record = (field: string): string =>
  JSON.stringify({ type: 'record', name: 'R', fields: [{ name: field, type: 'int', default: 0 }] });
const OUTER = JSON.stringify({ type: 'record', name: 'Outer', fields: [{ name: 'r', type: 'R' }] });
const PROTO = 'syntax = "proto3"; package p; message A { int32 a = 1; }';

const register = (subject: string, schema: string, more = {}, query = ''): Step => [
  `POST /subjects/${subject}/versions${query}`,
  { schema, ...more },
];
const lookUp = (subject: string, schema: string, more = {}): Step => [
  `POST /subjects/${subject}`,
  { schema, ...more },
];
const get = (...paths: string[]): Step[] => paths.map((path) => [`GET ${path}`]);
const remove = (...paths: string[]): Step[] => paths.map((path) => [`DELETE ${path}`]);
const referTo = (subject: string, version: unknown): object => ({
  references: [{ name: 'R', subject, version }],
});
const properties = (values: object): object => ({ metadata: { properties: values } });

const SEQUENCES: Record<string, Sequence['steps']> = {
  'an empty registry': () => [
    ...get('/', '/v1/metadata/id', '/v1/metadata/version', '/schemas/types', '/contexts', '/config', '/mode'),
    ...get('/subjects', '/subjects/', '/schemas', '/subjects/a/versions', '/subjects/a/versions/1'),
    ...get(
      '/subjects/a/versions/latest',
      '/subjects/a/metadata',
      '/schemas/ids/1',
      '/schemas/ids/1/versions',
    ),
    ...get('/config/a', '/mode/a', '/config/a?defaultToGlobal=True', '/mode/a?defaultToGlobal=true'),
    ...get('/schemas/guids/x', '/schemas/guids/00000000-0000-0000-0000-000000000000/ids'),
    ...get('/associations/resources/-/orders', '/associations/resources/id', '/associations/subjects/a'),
    ...remove('/subjects/a', '/subjects/a/versions/1', '/config/a', '/mode/a', '/config', '/mode'),
    ['POST /', {}],
    lookUp('a', '"int"'),
  ],

  'HTTP and its errors': () => [
    ...get(
      '/nothing',
      '/subjects/a',
      '/schemas/ids/x',
      '/schemas/ids/-1',
      '/schemas/ids/2147483648',
      '/schemas?limit=x',
    ),
    ...get('/subjects/a/versions/0', '/subjects/a/versions/x', '/subjects/a/versions/-2', '/contexts/.c'),
    ['PUT /subjects', {}],
    ['HEAD /subjects'],
    ...['application/json', 'application/vnd.schemaregistry+json', 'text/html,*/*;q=0.8'].flatMap(
      (accept): Step[] => [
        ['GET /subjects', undefined, { accept }],
        ['GET /config/a', undefined, { accept }],
      ],
    ),
    ...[
      'application/vnd.schemaregistry.v1+json',
      'application/vnd.schemaregistry+json',
      'application/json; charset=utf-8',
      'application/octet-stream',
      'text/plain',
      'application/x-www-form-urlencoded',
    ].map((type): Step => ['POST /subjects/a/versions', { schema: '"int"' }, { 'content-type': type }]),
    ...['', '{', '[]', 'null', '{}', '{"schema":""}', '{"schema":{"type":"int"}}', '{"schema":5}'].map(
      (body): Step => ['POST /subjects/b/versions', body],
    ),
    ...[{ schemaType: 'avro' }, { id: 'x' }, { references: {} }, { metadata: 1 }].map((more) =>
      register('b', '"int"', more),
    ),
    register('b', '"int"', {
      schemaType: null,
      references: null,
      metadata: null,
      id: null,
      version: null,
      other: 1,
    }),
    register('b', '"int"', { references: [], id: -1, version: 0 }),
    register('c', '{"type":"record"}'),
    register('c', '"int"', properties({ '\u001f': '\\u00ff \u2028 \u{1f422}' })),
    ...[
      'a%2Fb+c%25',
      '%C3%A9',
      '%F0%9F%90%A2',
      '%20',
      '*',
      ':x:y',
      ':.:d',
      '__GLOBAL',
      '__EMPTY',
      ':.__GLOBAL:x',
    ].map((subject) => register(subject, '"int"')),
    ...get('/subjects'),
  ],

  'versions, ids and GUIDs': (base) => [
    register('a', record('one')),
    register('a', ` ${record('one')}`),
    register('a', record('two')),
    register('a', record('one')),
    register('b', record('one')),
    register('a', '"int"'),
    register('a', '{}', { schemaType: 'JSON' }),
    lookUp('a', record('two')),
    lookUp('a', record('three')),
    lookUp('a', '{'),
    ['POST /subjects/a', {}],
    ['POST /subjects/a/versions', {}],
    ...get(
      ...['1', '2', '3', '-1', 'LATEST', '1/schema', '1/referencedby'].map(
        (rest) => `/subjects/a/versions/${rest}`,
      ),
    ),
    ...get(
      ...['', '?subject=b', '?subject=other', '?fetchMaxId=true', '/schema', '/subjects', '/versions'].map(
        (rest) => `/schemas/ids/${base + 1}${rest}`,
      ),
    ),
    ...get(
      ...['', '/ids'].map(
        (rest) => `/schemas/guids/${guidOf({ schemaType: 'AVRO', schema: record('one') })}${rest}`,
      ),
    ),
    ...get(
      '/schemas',
      '/schemas?latestOnly=true',
      '/schemas?subjectPrefix=b',
      '/schemas?offset=1&limit=1',
      '/schemas?limit=0',
    ),
    ...get(
      '/schemas?ruleType=CEL',
      '/subjects?offset=1',
      '/subjects?limit=1',
      '/subjects/a/versions?offset=1&limit=5',
    ),
  ],

  'the three languages': (base) => [
    register('p', PROTO, { schemaType: 'PROTOBUF' }),
    register('q', 'syntax = "proto3"; import "p.proto"; message Q { p.A a = 1; }', {
      schemaType: 'PROTOBUF',
      references: [{ name: 'p.proto', subject: 'p', version: 1 }],
    }),
    register('j', '{ "type": "string", "a": 1 }', { schemaType: 'JSON' }),
    register('same-text', '{"type":"string","a":1}'),
    lookUp('j', '{"a":1,"type":"string"}', { schemaType: 'JSON' }),
    lookUp('p', `${PROTO} // A comment.`, { schemaType: 'PROTOBUF' }),
    register('p', 'message {', { schemaType: 'PROTOBUF' }),
    register('j', '{', { schemaType: 'JSON' }),
    ...get('/schemas', `/schemas/ids/${base + 2}`, '/subjects/p/versions/1?format=other'),
  ],

  normalization: () => [
    register('a', '{"type":"int","b":1,"a":2}'),
    register('a', '{"type":"int","a":2,"b":1}'),
    register('b', '{"type":"int","b":1,"a":2}', {}, '?normalize=true'),
    lookUp('b', '{"type":"int","b":1,"a":2}'),
    register(
      'j',
      '{"type":"object","properties":{"b":{},"a":{}}}',
      { schemaType: 'JSON' },
      '?normalize=True',
    ),
    lookUp('j', '{"type":"object","properties":{"b":{},"a":{}}}', { schemaType: 'JSON' }),
    lookUp('j?normalize=true', '{"type":"object","properties":{"b":{},"a":{}}}', { schemaType: 'JSON' }),
    ['PUT /config', { normalize: true }],
    register('c', '{"type":"long","b":1,"a":2}', {}, '?normalize=false'),
    ['PUT /config/d', { compatibility: 'NONE' }],
    register('d', '{"type":"float","b":1,"a":2}'),
  ],

  'compatibility checks': () => [
    register('a', '"int"'),
    ...['', '/1', '/latest', '/5', '/x'].flatMap((version) =>
      ['"long"', '"string"', '{'].flatMap((schema) =>
        ['', '?verbose=true'].map((query): Step => [
          `POST /compatibility/subjects/a/versions${version}${query}`,
          { schema },
        ]),
      ),
    ),
    ...['', '/1', '/latest'].map((version): Step => [
      `POST /compatibility/subjects/b/versions${version}`,
      { schema: '"int"' },
    ]),
    ['POST /compatibility/subjects/a/versions/1', {}],
    ['PUT /config', { compatibility: 'NONE' }],
    ['PUT /config/a', { normalize: true }],
    register('a', '"string"'),
    register('j', '{"type":"object","properties":{"a":{}}}', { schemaType: 'JSON' }),
    ...['STRICT', 'LENIENT'].flatMap((compatibilityPolicy): Step[] => [
      ['PUT /config/j', { compatibilityPolicy }],
      register('j', '{"type":"object","properties":{"a":{},"b":{"type":"string"}}}', { schemaType: 'JSON' }),
    ]),
  ],

  'soft and hard deletes': (base) => [
    ...['one', 'two', 'three'].map((field) => register('a', record(field))),
    ...remove(
      '/subjects/a/versions/1?permanent=true',
      '/subjects/a/versions/1',
      '/subjects/a/versions/1',
      '/subjects/a/versions/9',
    ),
    ...get(
      '/subjects/a/versions/1',
      '/subjects/a/versions/1?deleted=true',
      '/subjects/a/versions?deletedOnly=true',
      `/schemas/ids/${base + 1}`,
    ),
    lookUp('a', record('one')),
    lookUp('a?deleted=true', record('one')),
    register('a', record('one')),
    ['PUT /config/a', { compatibility: 'NONE' }],
    ['PUT /mode/a', { mode: 'READWRITE' }],
    ...remove('/subjects/a/versions/latest', '/subjects/a?permanent=true', '/subjects/a', '/subjects/a'),
    ...get(
      '/subjects',
      '/subjects?deleted=true',
      '/config/a',
      '/subjects/a/versions',
      '/schemas?deleted=true',
    ),
    ...remove(
      '/subjects/a/versions/latest?permanent=true',
      '/subjects/a?permanent=true',
      '/subjects/a?permanent=true',
    ),
    ...get('/config/a', `/schemas/ids/${base + 1}`),
    register('a', record('one')),
  ],

  configs: () => [
    ...[
      { compatibility: 'full' },
      { normalize: 'true', compatibilityGroup: 5 },
      {},
      { compatibility: 'other' },
      { compatibility: '' },
      { compatibilityLevel: 'NONE' },
      { compatibilityPolicy: 'other' },
      { normalize: 'other' },
      { normalize: null, compatibility: null },
      {
        aliasForDeks: 'z',
        validateFields: false,
        validateNewSchemas: true,
        validateRules: true,
        compatibilityPolicy: 'lenient',
      },
      {
        defaultMetadata: { properties: { z: '1', a: 2 }, tags: { x: ['b', 'a'] }, sensitive: ['z'] },
        overrideMetadata: {},
      },
      { defaultRuleSet: { domainRules: [] }, other: 1 },
      '',
    ].flatMap((body): Step[] => [['PUT /config/a', body], ['GET /config/a']]),
    ['PUT /config/__GLOBAL', {}],
    ['PUT /config/v', { validateNewSchemas: false }],
    ...['v', 'w'].map((subject) => register(subject, record('x').replace('0', '"text"'))),
    ...remove('/config/a', '/config/a'),
  ],

  aliases: (base) => [
    register('a', record('one')),
    register(':.c:a', record('two')),
    ['PUT /config/alias', { alias: 'a' }],
    ['PUT /config/:.c:alias', { alias: 'a' }],
    register('alias', record('three')),
    ...get(
      '/subjects/alias/versions',
      '/subjects/:.c:alias/versions/1',
      `/schemas/ids/${base + 1}?subject=alias`,
      '/mode/alias',
    ),
    ...get('/subjects', '/schemas?aliases=true&subjectPrefix=al', '/schemas?aliases=true&latestOnly=true'),
    ['POST /compatibility/subjects/alias/versions', { schema: '"int"' }],
    ...remove('/subjects/:.c:alias'),
    ['PUT /config/alias', { alias: '' }],
    ...get('/subjects/alias/versions'),
  ],

  'modes and imports': (base) => [
    register('a', record('one')),
    ...['readonly', 'other', '', 'FORWARD', null, 'READONLY'].map((mode): Step => ['PUT /mode/a', { mode }]),
    register('a', record('one')),
    register('a', record('two')),
    ['PUT /config/a', { compatibility: 'NONE' }],
    ...remove('/subjects/a', '/subjects/a/versions/1', '/mode/a'),
    register('a', record('two'), { id: base + 50 }),
    ['PUT /mode/a', { mode: 'IMPORT' }],
    ['PUT /mode', { mode: 'IMPORT' }],
    ['PUT /mode/i', { mode: 'IMPORT' }],
    register('i', '"int"'),
    register('i', '"int"', { id: base + 1 }),
    register('i', '"int"', { id: base + 100 }),
    register('i', '"int"', { id: base + 100 }),
    register('i', '"string"', { id: base + 90, version: 7 }),
    register('i', '{ "type": "long" }', { id: base + 91, version: 3 }),
    register('i', '{', { id: base + 92 }),
    register('b', record('two')),
    ['PUT /mode/a?force=true', { mode: 'IMPORT' }],
    ...remove('/mode?recursive=true', '/subjects/a', '/subjects/b', '/subjects/i'),
    ['PUT /mode/b', { mode: 'IMPORT' }],
    ...get('/mode/i', '/subjects?deleted=true'),
  ],

  'an import into the default context needs all contexts empty': () => [
    register(':.c:a', record('one')),
    register('z', record('one')),
    ...remove('/subjects/z'),
    ['PUT /mode', { mode: 'IMPORT' }],
    ['PUT /mode/:.d:', { mode: 'IMPORT' }],
    ...remove('/subjects/:.c:a'),
    ['PUT /mode', { mode: 'IMPORT' }],
    ...get('/subjects?deleted=true'),
  ],

  references: () => [
    register('r', record('one')),
    register('r', record('two')),
    register('a', OUTER),
    ...[9, undefined, -1, '1'].map((version) => register('a', OUTER, referTo('r', version))),
    register('b', OUTER, referTo('other', -1)),
    register('b', OUTER, referTo(':.:r', 1)),
    register(':.c:b', OUTER, referTo('r', 1)),
    register(':.c:r', record('three')),
    register(':.c:b', OUTER, referTo('r', -1)),
    register('n', OUTER, {
      references: [
        { name: 'R', subject: 'r', version: 1 },
        { name: 'Z', subject: 'int', version: 1 },
      ],
    }),
    lookUp('a', OUTER, referTo('r', -1)),
    lookUp('a', OUTER.replace('"R"', record('two'))),
    ...get(
      '/subjects/r/versions/1/referencedby',
      '/subjects/a/versions/1?format=resolved',
      '/subjects/:.c:b/versions/1?referenceFormat=qualified',
    ),
    ...remove(
      '/subjects/r/versions/2',
      '/subjects/r',
      '/subjects/a',
      '/subjects/r/versions/2',
      '/subjects/r/versions/2?permanent=true',
    ),
    register('c', OUTER, referTo('r', 2)),
  ],

  metadata: () => [
    register('a', '"int"', {
      metadata: { tags: { x: ['b', 'a'], w: [] }, properties: { z: '1', a: 2 }, sensitive: ['z', 'q'] },
    }),
    register('a', '"long"'),
    lookUp('a', '"int"'),
    lookUp('a', '"int"', { metadata: {} }),
    ['POST /subjects/a/versions', properties({ n: '1' })],
    register('a', '"double"', {
      ruleSet: { domainRules: [{ name: 'x', kind: 'CONDITION', mode: 'WRITE', type: 'CEL', expr: 'true' }] },
    }),
    ...get(
      ...['', '?key=a&value=2', '?key=a&value=3', '?key=a&key=z&value=2&value=1'].map(
        (query) => `/subjects/a/metadata${query}`,
      ),
    ),
    [
      'PUT /config/m',
      {
        defaultMetadata: { properties: { a: 'd', b: 'd' }, sensitive: ['d'] },
        overrideMetadata: { properties: { c: 'o' }, tags: { t: ['o'] } },
      },
    ],
    register('m', record('one'), {
      metadata: { properties: { b: 's', c: 's' }, tags: { t: ['s'] }, sensitive: ['s'] },
    }),
    ['PUT /config/g', { compatibilityGroup: 'major' }],
    register('g', '"int"', properties({ major: '1' })),
    register('g', '"string"', properties({ major: '2' })),
    register('g', '"bytes"', properties({ major: '1' })),
    ...[7, 1, 1, 2, -1].map((version) => register('v', record('one'), { version })),
    register('v', record('two')),
    lookUp('v', record('one')),
    lookUp('v', record('one'), properties({ 'confluent:version': '1' })),
    lookUp('v', record('one'), { metadata: {} }),
    register('w', record('one'), properties({ p: '1' })),
    register('w', record('two'), { version: -1 }),
    ...['one', 'two'].map((field) => lookUp('w', record(field))),
  ],

  contexts: () => [
    register(':.e:a', record('one')),
    ['POST /contexts/.e/subjects/b/versions', { schema: record('shared') }],
    ['POST /contexts/f/subjects/a/versions', { schema: record('shared') }],
    ['POST /contexts/:.f:/subjects/:.e:c/versions', { schema: record('shared') }],
    ['POST /contexts/./subjects/a/versions', { schema: record('three') }],
    ...get(
      '/contexts',
      '/contexts?offset=1&limit=2',
      '/contexts?contextPrefix=.e',
      '/contexts/.e/schemas/types',
    ),
    ...get(
      ...['', '?subjectPrefix=', '?subjectPrefix=:.e', '?subjectPrefix=:.e:b', '?subjectPrefix=:*:a'].map(
        (query) => `/subjects${query}`,
      ),
    ),
    ...get(
      '/contexts/.e/subjects',
      '/contexts/./subjects',
      '/contexts/.e/subjects?subjectPrefix=b',
      '/schemas',
      '/contexts/.f/schemas',
    ),
    ...get(
      '/contexts/.e/schemas/ids/2/versions',
      '/schemas/ids/1?subject=:.f:',
      '/schemas/ids/2?subject=:.f:',
      '/schemas/ids/2?subject=b',
    ),
    ...get(
      '/subjects/b/versions',
      '/subjects/b/versions/latest',
      `/schemas/guids/${guidOf({ schemaType: 'AVRO', schema: record('shared') })}/ids`,
    ),
    lookUp('b', record('shared')),
    ['PUT /contexts/.e/config', { compatibility: 'NONE' }],
    ['PUT /config/:.__GLOBAL:', { compatibility: 'FULL' }],
    ['PUT /contexts/.f/mode', { mode: 'READONLY' }],
    ...get(
      ...['/:.e:a', '/:.f:a', '/a', ''].flatMap((scope) => [
        `/config${scope}?defaultToGlobal=true`,
        `/mode${scope}?defaultToGlobal=true`,
      ]),
    ),
    ...get('/config', '/contexts/.f/config', '/contexts/.f/mode'),
    ...remove(
      '/contexts/.f/mode',
      '/contexts/.f',
      '/subjects/:.f:a',
      '/contexts/.f',
      '/subjects/:.f:a?permanent=true',
      '/contexts/.f',
      '/contexts/.g',
    ),
    ...get('/contexts'),
  ],
};

export const CASES: Sequence[] = Object.entries(SEQUENCES).map(([name, steps]) => ({ name, steps }));
