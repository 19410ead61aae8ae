/** Protobuf schemas as text and as descriptors, and records. Only SchemaError and ValueError may come out. */
import assert from 'node:assert/strict';
import type { Dice } from '../../../compat/harness/dice.ts';
import { randomModel, writeModel } from '../../../compat/registry/protobuf/model.ts';
import { type Codec, SchemaError, ValueError } from '../../../src/schemas/format.ts';
import { parseValue, printValue } from '../../../src/schemas/json/values.ts';
import { format } from '../../../src/schemas/protobuf/format.ts';
import { mutateBytes, mutateText } from '../mutate.ts';
import { allow } from '../oracles.ts';

const TOKENS =
  '{ } [ ] ( ) < > ; , = . - " \\ /* // map group oneof option extend reserved to max stream default message enum'.split(
    ' ',
  );

const RECORD_SCHEMA = `syntax = "proto2"; message R {
  optional sint64 a = 1; repeated float b = 2 [packed = true]; map<uint64, R> c = 3; repeated group D = 4 { required E e = 1; }
  oneof o { string f = 5; bytes g = 6; } optional google.protobuf.Timestamp h = 7; optional google.protobuf.Duration i = 8;
  repeated confluent.type.Decimal j = 9; optional google.protobuf.Struct k = 10; optional fixed64 l = 11; enum E { X = 1; } }`;
const RECORD = {
  a: -(2n ** 62n),
  b: [0.1, 2],
  c: { 7: { g: 'AP8=' } },
  d: [{ e: 'X' }],
  f: 'é',
  h: '2024-05-17T09:30:00.5Z',
  i: '-1.5s',
  j: ['12.50'],
  k: { a: [null, true, 'x'] },
  l: 1,
};

const parse = (text: string, isNew = true) => format.parse(text, { references: [], isNew });

function mutateTokens(dice: Dice, text: string): string {
  const tokens = text.split(/(\W)/);
  tokens.splice(
    dice.below(tokens.length),
    dice.below(3),
    dice.oneIn(2) ? dice.pick(tokens) : ` ${dice.pick(TOKENS)} `,
  );
  return tokens.join('');
}

/** What decodes must encode again, also after a trip through JSON. */
function tryRecord(codec: Codec, payload: Buffer): string {
  let decoded;
  try {
    decoded = codec.decode(payload);
  } catch (error) {
    allow(error, ValueError);
    return 'refused';
  }
  const encoded = codec.encode(parseValue(printValue(decoded.value)), decoded.message);
  assert.equal(printValue(codec.decode(encoded).value), printValue(decoded.value));
  return 'decoded';
}

export async function protobufSchema(dice: Dice): Promise<string> {
  const original = writeModel(dice, randomModel(dice));
  const mutate = dice.pick([
    () => mutateTokens(dice, original),
    () => String(mutateText(dice, Buffer.from(original))),
    () =>
      mutateBytes(dice, Buffer.from(parse(original).formattedText('serialized'), 'base64')).toString(
        'base64',
      ),
  ]);
  let schema;
  try {
    schema = parse(mutate());
  } catch (error) {
    allow(error, SchemaError);
    return 'refused';
  }
  // The registry stores one of these texts, and must always be able to read it back.
  assert.equal(parse(schema.text, false).text, schema.text);
  parse(schema.normalizedText(), false);
  try {
    schema.problemsReading(parse(original), { isLenient: false, isReaderNew: true });
    schema.formattedText('serialized');
    tryRecord(
      await schema.codec(),
      Buffer.from([0, 8 * dice.between(1, 8) + dice.below(6), ...dice.bytes(dice.below(4))]),
    );
  } catch (error) {
    allow(error, SchemaError);
  }
  return 'accepted';
}

export async function protobufRecords(
  dice: Dice,
  count: number,
  tally: (outcome: string) => void,
): Promise<void> {
  const codec = await parse(RECORD_SCHEMA).codec();
  const sound = codec.encode(RECORD);
  for (let index = 0; index < count; index++)
    tally(tryRecord(codec, mutateBytes(dice, sound.subarray(dice.below(2)))));
}
