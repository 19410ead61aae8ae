/** Broken and unusual schemas, for which the specification does not say what a registry accepts or how it prints them. */

function record(fields: string, rest = ''): string {
  return `{"type":"record","name":"R"${rest},"fields":[${fields}]}`;
}

function field(type: string, rest = ''): string {
  return record(`{"name":"f","type":${type}${rest}}`);
}

function enumeration(symbols: string, rest = ''): string {
  return `{"type":"enum","name":"E","symbols":${symbols}${rest}}`;
}

function fixed(name: string, rest = ''): string {
  return `{"type":"fixed","name":${JSON.stringify(name)},"size":1${rest}}`;
}

/** One JSON value of each kind, for the members that expect another. */
const KINDS = ['null', 'true', '1', '1.5', '""', '"a"', '[]', '["a"]', '[1]', '{}'];

const NAMES = [
  ['', '1a', 'a-b', 'a b', '_', 'a$', 'é', '日本', 'a٣', '٣', '𝒜', 'aⅧ', 'a\u0301', 'a"b', 'a\\b', 'a\nb'],
  [
    '.a',
    'a.',
    '.',
    'a..b',
    'a.b.c',
    '1.a',
    'a-b.c',
    '.a.b',
    'int',
    'a.int',
    'null',
    'record',
    'array',
    'union',
  ],
  ['__proto__', 'constructor'],
]
  .flat()
  .map((name) => JSON.stringify(name));

const NUMBERS = [
  [
    '0',
    '-0',
    '-0.0',
    '1.0',
    '1.50',
    '1e2',
    '1E-2',
    '0.001',
    '0.0001',
    '1e7',
    '9999999.5',
    '1e400',
    '-1e400',
    '1e-400',
  ],
  ['2147483647', '2147483648', '-2147483649', '9223372036854775807', '9223372036854775808', '4.9e-324'],
  ['0.1234567890123456789', '123456789012345678901234567890', '01', '+1', '.5', '1.', 'NaN'],
].flat();

const NUMBER_STRINGS = [
  [
    'NaN',
    'Infinity',
    '-Infinity',
    '+Infinity',
    '-NaN',
    'nan',
    '1.5',
    ' 2 ',
    '1f',
    '1.e1D',
    '.5',
    '+1',
    '1e',
    '1_0',
  ],
  ['0x10', '1e999'],
]
  .flat()
  .map((text) => `"${text}"`);

const TYPES = [
  ['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string'].map((name) => `"${name}"`),
  [enumeration('["A"]'), fixed('F'), '["null","int"]', '["string","double"]', '[]'],
  '{"type":"array","items":"string"}',
  '{"type":"map","values":"int"}',
  '{"type":"record","name":"S","fields":[{"name":"a","type":"int","default":1}]}',
  '{"type":"record","name":"S","fields":[{"name":"a","type":["null","int"]}]}',
].flat();

/** Normalization converts each of these to the first branch of its union. */
const NESTED_DEFAULTS = [
  ['{"type":"array","items":["null","int"]}', '[null,1]'],
  ['{"type":"array","items":["double","null"]}', '[null,1]'],
  ['{"type":"array","items":"float"}', '[1e39]'],
  ['{"type":"map","values":"float"}', '{"b":1,"a":0.123456789012}'],
  ['["null",{"type":"array","items":"int"}]', '[1]'],
  ['["null",{"type":"map","values":"double"}]', '{"b":1,"a":2}'],
  ['["bytes","string"]', '"ÿĀ😀"'],
  ['["int","long"]', '4294967297'],
  ['["null","boolean"]', 'true'],
  ['"float"', '1e-45'],
] as const;

const MEMBERS = [
  'doc',
  'name',
  'namespace',
  'aliases',
  'fields',
  'items',
  'values',
  'size',
  'symbols',
  'default',
  'order',
];

const TEXTS = [
  [
    '',
    ' ',
    'int',
    '"int"',
    '"INT"',
    ' "int"\n',
    '"int" "int"',
    '"int",',
    '"int" // c',
    '/* c */ "int"',
    '# c\n"int"',
  ],
  ["'int'", '{type:"int"}', '{"type":"int",}', '["int",]', '{"type":"int"', '{"type":"int"}}'],
  '{"type":"int","type":"long","a":1,"b":2,"a":3}',
  '{"type":"string","z":{"b":1,"a":[{"d":1,"c":null}],"7":0},"a":null,"7":1,"Z":2,"é":3,"__proto__":4}',
  String.raw`{"type":"string","a":"\u0000\u001f\u007f\b\/\"\\é\u2028😀"}`,
  '{"type":"string","avro.java.string":"String"}',
  '{"type":"bytes","scale":2,"logicalType":"decimal","precision":4}',
  '{"type":"bytes","logicalType":"decimal","precision":1,"scale":2}',
  '{"type":"bytes","logicalType":"decimal"}',
  '{"type":"bytes","logicalType":"decimal","precision":4}',
  '{"type":"bytes","logicalType":"decimal","precision":"4"}',
  '{"type":"string","logicalType":"date"}',
  fixed('F', ',"logicalType":"decimal","precision":9'),
  fixed('F', ',"logicalType":"uuid"'),
  '{"type":{"type":"int"}}',
  '{"type":["null","int"]}',
  '{"type":"union"}',
  '{"type":"error","name":"E","fields":[]}',
  '{"type":"request","name":"E","fields":[]}',
  ['record', 'enum', 'fixed', 'array', 'map'].map((type) => `{"type":"${type}","name":"N"}`),
  '{"type":"record","fields":[]}',
].flat();

const UNIONS = [
  ['["int"]', '["int","int"]', '["int",["long"]]', '["int",{"type":"int","logicalType":"date"}]'],
  '[{"type":"array","items":"int"},{"type":"array","items":"long"}]',
  `[${fixed('a.F')},${fixed('b.F')}]`,
  `[${fixed('F')},"F"]`,
  `[${fixed('F')},${fixed('F')}]`,
  `["F",${fixed('F')}]`,
  `[${fixed('array')},{"type":"array","items":"int"}]`,
  `[${fixed('a.int')},"int"]`,
  `[${field('"F"')},${fixed('F')}]`,
  `[{"type":"array","items":"F"},${fixed('F')}]`,
].flat();

function twoFields(first: string, second: string, rest = ''): string {
  return record(`{"name":"a","type":${first}},{"name":"b","type":${second}}`, rest);
}

const IN_N = ',"namespace":"n"';

const NAMED_TYPES = [
  ...['"R"', '["null","R"]', '{"type":"R"}', '"S"', '".R"', '"n.R"'].flatMap((type) => [
    field(type),
    twoFields('"int"', type, IN_N),
  ]),
  ...[
    '"F"',
    '".F"',
    '"n.F"',
    '{"type":"F"}',
    '{"type":"F","a":1}',
    fixed('F'),
    fixed('F', ',"doc":"d"'),
  ].flatMap((use) => [
    twoFields(fixed('F'), use),
    twoFields(use, fixed('F')),
    twoFields(fixed('F'), use, IN_N),
    twoFields(fixed('F', ',"namespace":""'), use, IN_N),
    twoFields(use, fixed('F', ',"namespace":""'), IN_N),
  ]),
  twoFields(fixed('F', ',"aliases":["G"]'), '"G"'),
  twoFields(fixed('F', ',"a":1,"b":2'), fixed('F', ',"b":2,"a":1')),
  twoFields(fixed('F', ',"a":1'), fixed('F', ',"a":2')),
  twoFields(enumeration('["A"]'), enumeration('["A"]', ',"default":"A"')),
  twoFields(enumeration('["A","B"]'), enumeration('["B","A"]')),
  ...['', ',"doc":"d"', ',"aliases":["g"]', ',"default":null', ',"order":"ignore"', ',"a":1'].map(
    (rest) =>
      `[{"type":"array","items":${field('["null","R"]')}},{"type":"map","values":${field('["null","R"]', rest)}}]`,
  ),
  twoFields(fixed('n.int'), '"n.int"', IN_N),
  twoFields(fixed('m.F', ',"namespace":"x"'), '"m.F"', IN_N),
  twoFields(fixed('F', ',"namespace":null'), '"F"', IN_N),
  twoFields(fixed('.F'), '"F"', IN_N),
  twoFields(fixed('F', ',"namespace":""'), `[${fixed('F')},".F"]`, IN_N),
  field(record('')),
  field('"R"', ',"default":{}'),
  field('["null","R"]', ',"default":{"f":{"f":null}}'),
  field('["null","R"]', ',"default":{}'),
  record(`{"name":"a","type":"F","default":"x"},{"name":"b","type":${fixed('F')}}`),
  record(`{"name":"a","type":"F","default":1},{"name":"b","type":${fixed('F')}}`),
  record(`{"name":"a","type":["null","F"],"default":null},{"name":"b","type":${fixed('F')}}`),
  record(
    `{"name":"a","type":"F","doc":"d","aliases":["x"],"order":"ignore","p":1},{"name":"b","type":${fixed('F')}}`,
  ),
  record('{"name":"a","type":"int"},{"name":"a","type":"int"}'),
  record('{"name":"a","type":"int"},{"name":"A","type":"int","aliases":["a","A"]}'),
  record('{"name":"a"}'),
  record('{"type":"int"}'),
  record('', `${IN_N},"z":1,"aliases":["b","n.a","m.c",".d","b","R"],"a":2,"doc":"d"`),
  field('"int"', ',"z":1,"aliases":["b","a","b"],"order":"descending","a":2,"default":1,"doc":"d"'),
  enumeration('["B","A"]', ',"z":1,"aliases":["b","a"],"default":"A","a":2,"doc":"d"'),
  enumeration('["A","A"]'),
  fixed('n.F', ',"z":1,"aliases":["b","a"],"a":2,"doc":"d"'),
];

export const ODD_SCHEMAS: readonly string[] = [
  ...TEXTS,
  ...UNIONS,
  ...NAMED_TYPES,
  ...NAMES.flatMap((name) => [
    `{"type":"fixed","name":${name},"size":1}`,
    fixed('F', `,"namespace":${name}`),
    fixed('n.F', `,"aliases":[${name}]`),
    record(`{"name":${name},"type":"int"}`),
    field('"int"', `,"aliases":[${name}]`),
    enumeration(`[${name}]`),
  ]),
  ...NUMBERS.flatMap((number) => [
    `{"type":"int","a":${number},"b":[${number}]}`,
    `{"type":"fixed","name":"F","size":${number}}`,
    ...['int', 'long', 'double'].map((type) => field(`"${type}"`, `,"default":${number}`)),
  ]),
  // Java 17 prints some large floats with a digit more than later releases do, and Ottla follows the later ones.
  ...NUMBERS.filter((number) => !number.includes('214748')).map((number) =>
    field('"float"', `,"default":${number}`),
  ),
  ...NESTED_DEFAULTS.map(([type, value]) => field(type, `,"default":${value}`)),
  ...NUMBER_STRINGS.flatMap((text) =>
    ['"float"', '{"type":"double","a":1}', '["double"]'].map((type) => field(type, `,"default":${text}`)),
  ),
  ...TYPES.flatMap((type) =>
    [...KINDS, '"A"', '{"b":1,"a":2}', '{"a":"x"}'].map((value) => field(type, `,"default":${value}`)),
  ),
  ...KINDS.flatMap((value) => [
    value,
    `{"type":${value}}`,
    record(value),
    field(value),
    `{"type":"int","logicalType":${value}}`,
    field('"int"', `,"logicalType":${value}`),
    ...MEMBERS.flatMap((member) => [
      `{"type":"int","${member}":${value}}`,
      `{"type":"array","items":"int","${member}":${value}}`,
      `{"type":"record","name":"R","fields":[],"${member}":${value}}`,
      enumeration('["a"]', `,"${member}":${value}`),
      fixed('F', `,"${member}":${value}`),
      field('"int"', `,"${member}":${value}`),
    ]),
  ]),
  ...['"ascending"', '"DESCENDING"', '"Ignore"'].map((order) => field('"int"', `,"order":${order}`)),
];
