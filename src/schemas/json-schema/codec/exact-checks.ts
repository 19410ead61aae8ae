/** The keywords that compare values. Ajv would round their numbers, and take quadratic time for `uniqueItems`. */
import { compareDecimals, type Decimal, isMultipleOf, toDecimal } from '../../json/decimal.ts';
import type { Json, JsonObject } from '../../json/parse.ts';
import { JsonNumber } from '../../value.ts';
import type { Budget } from '../budget.ts';
import type { Draft } from '../document.ts';
import { excerpt } from '../wording.ts';
import { type Data, Instance } from './instance.ts';
import type { Problem } from './problems.ts';

export type Check = (data: Data, instance: Instance, budget: Budget) => Problem | undefined;

/** Handling this many characters takes about as long as one step of a Budget. */
export const CHARACTERS_PER_STEP = 20;

function numberCheck(
  keyword: string,
  bound: JsonNumber,
  holds: (a: Decimal, b: Decimal) => boolean,
  verb: string,
): Check {
  const exactBound = toDecimal(bound.text);
  return (data, instance, budget) => {
    if (typeof data !== 'number') return undefined;
    const number = instance.exact(data);
    budget.spend(
      number.digits.length + exactBound.digits.length > 40 ? number.digits.length + bound.text.length : 0,
    );
    return holds(number, exactBound)
      ? undefined
      : { keyword, path: [], message: `must be ${verb} ${bound.text}` };
  };
}

function boundChecks(json: JsonObject, inclusive: string, exclusive: string, side: 1 | -1): Check[] {
  const [inclusiveVerb, exclusiveVerb] = side > 0 ? ['at least', 'greater than'] : ['at most', 'less than'];
  return [inclusive, exclusive].flatMap((keyword) => {
    const bound = json.get(keyword);
    if (!(bound instanceof JsonNumber)) return [];
    // In draft 4, the exclusive keyword is a boolean that changes the meaning of the inclusive one.
    if (keyword === exclusive || json.get(exclusive) === true) {
      return numberCheck(keyword, bound, (a, b) => side * compareDecimals(a, b) > 0, exclusiveVerb);
    }
    return numberCheck(keyword, bound, (a, b) => side * compareDecimals(a, b) >= 0, inclusiveVerb);
  });
}

function keyOf(data: Data, instance: Instance, budget: Budget): string {
  const key = instance.key(data);
  budget.spend(key.length / CHARACTERS_PER_STEP);
  return key;
}

function enumCheck(values: Json[]): Check {
  const keys = new Set(values.map((value) => new Instance(value).key()));
  const hasContainers = values.some((value) => value instanceof Map || Array.isArray(value));
  const message = `must be ${values.length === 1 ? excerpt(values[0]!) : `one of ${excerpt(values)}`}`;
  const problem = { keyword: 'enum', path: [], message };
  return (data, instance, budget) => {
    if (typeof data === 'object' && data !== null && !hasContainers) return problem;
    return keys.has(keyOf(data, instance, budget)) ? undefined : problem;
  };
}

const uniqueItemsCheck: Check = (data, instance, budget) => {
  if (!Array.isArray(data)) return undefined;
  const indexes = new Map<string, number>();
  for (const [index, item] of data.entries()) {
    const key = keyOf(item, instance, budget);
    const earlier = indexes.get(key);
    if (earlier !== undefined) {
      return {
        keyword: 'uniqueItems',
        path: [],
        message: `must have unique items, but ${earlier} and ${index} are equal`,
      };
    }
    indexes.set(key, index);
  }
  return undefined;
};

export function exactChecks(json: JsonObject, draft: Draft): Check[] {
  const checks = [
    ...boundChecks(json, 'minimum', 'exclusiveMinimum', 1),
    ...boundChecks(json, 'maximum', 'exclusiveMaximum', -1),
  ];
  const [divisor, values, constant] = [json.get('multipleOf'), json.get('enum'), json.get('const')];
  if (divisor instanceof JsonNumber)
    checks.push(numberCheck('multipleOf', divisor, isMultipleOf, 'a multiple of'));
  if (Array.isArray(values)) checks.push(enumCheck(values));
  if (constant !== undefined && draft >= 6) checks.push(enumCheck([constant]));
  if (json.get('uniqueItems') === true) checks.push(uniqueItemsCheck);
  return checks;
}
