import { describe, expect, test } from 'vitest';
import { SchemaError } from '../../../src/schemas/format.ts';
import { parse, proto3 } from './support.ts';

const ORDER = `// An order.
syntax = "proto3";
package shop;
enum State { OPEN = 0; }
message Order {
  oneof payer { string email = 4; }
  map<string, State> lines = 3 [(confluent.field_meta).tags = "PII"];
  string id = 1; /* The key. */
}
`;

test('a schema is stored in a layout of its own, without comments', () => {
  expect(parse(ORDER).text).toBe(`syntax = "proto3";
package shop;

message Order {
  map<string, State> lines = 3 [(confluent.field_meta).tags = "PII"];
  string id = 1;

  oneof payer {
    string email = 4;
  }
}
enum State {
  OPEN = 0;
}
`);
});

test('normalized text has fields in order, and full names', () => {
  expect(parse(ORDER).normalizedText()).toContain(`  string id = 1;
  map<string, .shop.State> lines = 3 [(confluent.field_meta) = {
    tags: "PII"
  }];`);
});

test('a file with a byte order mark, CRLF and tabs reads like a clean one', () => {
  const saved = `\ufeff${ORDER.replaceAll('\n', '\r\n').replaceAll('  ', '\t')}`;
  expect(parse(saved).text).toBe(parse(ORDER).text);
  expect(() => parse(saved.replace('id = 1', 'id 1'))).toThrow('line 8, column 12');
});

test.each([
  ['message A {\n  string a = 1\n}', 'line 3, column 1: expected ";" after the field "a", but found "}"'],
  ['message A {\n  B b = 1;\n}', 'line 2: the type "B" is not defined'],
  [
    'import "/etc/passwd";\nmessage A { Root b = 1; }',
    'line 2: the type "Root" is not defined; the import "/etc/passwd" has no reference',
  ],
  ['message A {\n  required string a = 1;\n}', 'line 2: the field "a" cannot be required in proto3'],
  ['message A {\n  map<float, A> a = 1;\n}', 'line 2: the keys of the map "a" must be integers'],
  ['\nmessage A {\n', 'expected "}" to close the message of line 2, but the file ends'],
  ['\noption (confluent.file_meta).doc. = 1;', 'line 2: the option (confluent.file_meta) has a dot too many'],
  ['message A {}\nenum A {}', 'line 2: "A" is declared twice'],
  ['\noption a = "b;', 'line 2, column 12: this string has no closing quote'],
  ['\nedition = "2023";', 'line 2, column 1: Protobuf editions are not supported'],
  ['\n\u001b[2J', 'but found "\\u001b"'],
])('the refusal of %j names the line and the cause', (text, message) => {
  expect(() => proto3(text)).toThrow(SchemaError);
  expect(() => proto3(text)).toThrow(message);
});

test('a field of proto3 in a file without a syntax is told what is missing', () => {
  expect(() => parse('message A { string a = 1; }')).toThrow(
    'unless the file begins with syntax = "proto3";',
  );
});

describe('past a limit, a schema is refused', () => {
  const fields = (count: number, type: string) =>
    Array.from({ length: count }, (_, at) => `${type} f${at} = ${at + 1};`).join('');
  const longName = `package ${'p'.repeat(990)}; message A { ${fields(9000, 'A')} }`;

  test('for its size', () => {
    expect(() => proto3(`//${'x'.repeat(2 ** 20)}`)).toThrow('larger than 1048576 bytes');
  });

  test('for its nesting', () => {
    const nested = (depth: number) => 'message A {'.repeat(depth) + '}'.repeat(depth);
    expect(proto3(proto3(nested(200)).text.replace(/.*/, '')).text).toBe(proto3(nested(200)).text);
    for (const text of [nested(201), `option a = ${'['.repeat(1e5)}`, `option (a)${'.b'.repeat(1e5)} = 1;`]) {
      expect(() => proto3(text)).toThrow('nested more than 200 levels deep');
    }
  });

  test('if its stored text would nest too deeply to be read back', () => {
    expect(() => proto3(`option a = ${'{ b: 1 b '.repeat(150)}{}${'}'.repeat(150)};`)).toThrow(
      'once it is laid out',
    );
  });

  test('for the length of a name', () => {
    expect(() => proto3(`package ${'p'.repeat(999)}; message A {}`)).toThrow('longer than 1000 characters');
  });

  test('if full names make its normalized text or its descriptor huge', () => {
    const schema = proto3(longName);
    expect(() => schema.normalizedText()).toThrow('longer than 8388608 characters');
    expect(() => schema.formattedText('serialized')).toThrow('longer than 8388608 characters');
  });
});
