/** The JSON parser, and JSON Schemas from their text to a comparison and a validated value. */
import assert from 'node:assert/strict';
import type { Dice } from '../../../compat/harness/dice.ts';
import { generatePair } from '../../../compat/registry/json-schema/pairs.ts';
import { SchemaError, ValueError } from '../../../src/schemas/format.ts';
import { format } from '../../../src/schemas/json-schema/format.ts';
import { JsonSyntaxError, parseJson } from '../../../src/schemas/json/parse.ts';
import { printJson } from '../../../src/schemas/json/print.ts';
import { mutateText, ODD_STRINGS } from '../mutate.ts';
import { allow } from '../oracles.ts';

const VALUES = [null, 'ab', 1.5, 2n ** 64n, [], [1, 'a', 1], { a: 'a', b: { a: [2] }, 7: 0 }, { ab: null }];
const PATTERN_PIECES = [
  ...'()[]{}|^$*+?.-\\,1ab'.split(''),
  ...String.raw`(?= (?<! (?i) {2,9} \p{L} \u12 \Q \x{ &&`.split(' '),
];

/** The parser must accept exactly what `JSON.parse` accepts, and read the same value. */
export function json(dice: Dice): string {
  const text = mutateText(dice, Buffer.from(generatePair(dice).older))
    .toString()
    .replace(/^\ufeff/, '');
  let printed: string;
  try {
    printed = printJson(parseJson(text));
  } catch (error) {
    allow(error, JsonSyntaxError);
    assert.throws(() => JSON.parse(text), SyntaxError);
    return 'refused';
  }
  assert.deepEqual(JSON.parse(printed), JSON.parse(text));
  return 'parsed';
}

/** Most of the damage leaves the text valid JSON, so that it gets past the JSON parser. */
function damage(dice: Dice, text: string): string {
  if (dice.oneIn(8)) return mutateText(dice, Buffer.from(text)).toString();
  const pattern = () => dice.some(6, () => dice.pick(PATTERN_PIECES)).join('');
  return JSON.stringify(JSON.parse(text), (name, value) => {
    if (name === 'pattern' && dice.oneIn(2)) return pattern();
    if (!dice.oneIn(30)) return value;
    const odd = [dice.pick(ODD_STRINGS), { $ref: '#' }, { pattern: pattern() }, [value], null, 1e300, {}];
    return dice.pick(odd);
  });
}

export async function jsonSchema(dice: Dice): Promise<string> {
  const { older, newer } = generatePair(dice);
  try {
    // A stored schema is not checked when it is parsed, so the comparison and the codec must cope with any damage.
    const schema = format.parse(damage(dice, newer), { references: [], isNew: dice.oneIn(2) });
    assert.equal(
      format.parse(schema.text, { references: [], isNew: false }).normalizedText(),
      schema.normalizedText(),
    );
    if (dice.oneIn(2)) {
      (await schema.codec()).encode(dice.pick(VALUES));
      return 'encoded';
    }
    const [reader, writer] = dice.shuffled([schema, format.parse(older, { references: [], isNew: false })]);
    const problems = reader.problemsReading(writer, { isLenient: dice.oneIn(2), isReaderNew: true });
    return problems.length === 0 ? 'compatible' : 'incompatible';
  } catch (error) {
    allow(error, SchemaError, ValueError);
    return error instanceof SchemaError ? 'refused schema' : 'refused value';
  }
}
