/** Avro schemas as a registry gets them, and records as a consumer does. */
import assert from 'node:assert/strict';
import type { Dice } from '../../../compat/harness/dice.ts';
import { generatePair } from '../../../compat/registry/avro/pairs.ts';
import { generateSchema } from '../../../compat/registry/avro/schemas.ts';
import { format } from '../../../src/schemas/avro/format.ts';
import { SchemaError, ValueError } from '../../../src/schemas/format.ts';
import { parseValue, printValue } from '../../../src/schemas/json/values.ts';
import { mutateText } from '../mutate.ts';
import { allow } from '../oracles.ts';

const ODD_JSON = [
  null,
  true,
  -1,
  2 ** 31,
  0.5,
  '',
  '.',
  'null',
  'Order',
  '__proto__',
  [],
  [[]],
  {},
  { type: 'record' },
];

const parse = (text: string, isNew: boolean) => format.parse(text, { references: [], isNew });

/** Replaces a few values with odd ones, or with others of the same text, which keeps it JSON. */
function mutateJson(dice: Dice, text: string): string {
  const seen: unknown[] = [];
  const rarity = Math.ceil(text.length / 12);
  return JSON.stringify(
    JSON.parse(text, (_, value) => {
      seen.push(value);
      return dice.oneIn(rarity) ? dice.pick(dice.oneIn(2) ? seen : ODD_JSON) : value;
    }),
  );
}

/** Returns undefined for a refusal of the allowed kind. */
function attempt<T>(kind: typeof SchemaError, action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    allow(error, kind);
    return undefined;
  }
}

export async function avroSchema(dice: Dice): Promise<string> {
  const { older, newer } = generatePair(dice);
  const text = dice.oneIn(3) ? String(mutateText(dice, Buffer.from(newer))) : mutateJson(dice, newer);
  const isNew = !dice.oneIn(4);
  const schema = attempt(SchemaError, () => parse(text, isNew));
  if (!schema) return 'refused';
  // What a registry has accepted, it must read again.
  if (isNew) parse(schema.text, false);
  schema.formattedText('resolved');
  attempt(SchemaError, () => schema.normalizedText());
  attempt(SchemaError, () =>
    schema.problemsReading(parse(older, false), { isLenient: false, isReaderNew: true }),
  );
  // An empty object makes the encoder use the defaults, which nobody has checked in a schema that is not new.
  const codec = await schema.codec();
  attempt(ValueError, () => codec.encode(dice.oneIn(2) ? {} : dice.pick(ODD_JSON)));
  return 'accepted';
}

/** Most random bytes claim long lengths and unknown branches, so these are mostly small even numbers. */
function likelyByte(dice: Dice): number {
  return dice.oneIn(12) ? dice.below(256) : dice.pick([0, 0, 0, 1, 2, 2, 4]);
}

export async function avroRecord(dice: Dice): Promise<string> {
  const text = JSON.stringify(generateSchema(dice));
  const codec = await attempt(SchemaError, () => parse(text, true))?.codec();
  if (!codec) return 'had no schema';
  let payload = Buffer.from(Array.from({ length: 200 }, () => likelyByte(dice)));
  try {
    codec.decode(payload);
  } catch (error) {
    allow(error, ValueError);
    payload = payload.subarray(0, payload.length - Number(/(\d+) more byte/.exec(error.message)?.[1] ?? 0));
  }
  const decoded = attempt(ValueError, () => codec.decode(payload));
  if (!decoded) return 'refused';

  const json = printValue(decoded.value);
  attempt(ValueError, () => codec.encode(parseValue(mutateJson(dice, json))));
  for (const value of [decoded.value, parseValue(json)]) {
    try {
      assert.equal(printValue(codec.decode(codec.encode(value)).value), json);
    } catch (error) {
      // A decimal with more digits than its precision is shown, and is not written.
      if (!/too large for a decimal/.test(error.message))
        throw new Error(`${json} of ${text}`, { cause: error });
    }
  }
  return 'decoded';
}
