/** Prints the start of a decoded value. The whole could take gigabytes, because each item repeats its fields' names. */
import { printValue } from './json/values.ts';
import { JsonNumber, type Value } from './value.ts';

/** Returns a value whose JSON begins as that of the given one, for more than `budget.left` characters. */
function clip(value: Value, budget: { left: number }): Value {
  const { left } = budget;
  budget.left--;
  if (typeof value === 'string' || Buffer.isBuffer(value)) {
    budget.left -= value.length;
    // Three more keep the last character, or the last group of base64, as it is in the whole.
    const end = Math.max(0, left) + 3;
    return typeof value === 'string' ? value.slice(0, end) : value.subarray(0, end);
  }
  if (value instanceof JsonNumber) budget.left -= value.text.length - 1;
  if (typeof value !== 'object' || value === null || value instanceof JsonNumber) return value;
  if (Array.isArray(value)) {
    const items: Value[] = [];
    for (const item of value) {
      if (budget.left < 0) break;
      items.push(clip(item, budget));
    }
    return items;
  }
  const members: [string, Value][] = [];
  for (const [name, member] of Object.entries(value)) {
    if (budget.left < 0) break;
    budget.left -= name.length;
    members.push([name, clip(member, budget)]);
  }
  return Object.fromEntries(members);
}

/** Returns at most `maxLength` characters of what `printValue` gives, cut between characters. */
export function previewJson(value: Value, maxLength: number): { json: string; isTruncated: boolean } {
  const json = printValue(clip(value, { left: maxLength }));
  if (json.length <= maxLength) return { json, isTruncated: false };
  const endsInPair = json.codePointAt(maxLength - 1)! > 0xffff;
  return { json: json.slice(0, maxLength - Number(endsInPair)), isTruncated: true };
}
