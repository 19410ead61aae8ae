/** Tests one field of a JSON text, for the record filter. */

export interface FieldCondition {
  /**
   * The field's path, such as `customer.id`, `items.0.sku` or `$.items[0].sku`. A path that meets an array and gives no
   * index tries every element.
   */
  readonly name: string;
  /**
   * The field's value as text: the content of a string, a number, `true`, `false` or `null`. Without it, the field only
   * has to exist.
   */
  readonly value?: string;
}

const NUMBER = /^-?(\d+(?:\.\d+)?)(?:e[+-]?\d+)?$/i;
const STRING_PIECE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]*/g;

/** Returns undefined if the text is not JSON. */
function parse(json: string): unknown {
  // Most text that is not JSON is turned away here, because an exception costs as much as parsing many records.
  if (!/^\s*[[{]/.test(json)) return undefined;
  try {
    return JSON.parse(json.trimStart());
  } catch {
    return undefined;
  }
}

/** Turns each number of a valid JSON text into a string, so that parsing does not round it. */
function quoteNumbers(json: string): string {
  let isInString = false;
  return json.replace(STRING_PIECE_OR_NUMBER, (token) => {
    if (token === '"') isInString = !isInString;
    return isInString || token === '"' ? token : `"${token}"`;
  });
}

/** Returns every value at the path. A name in the JSON may itself hold dots, and then takes several steps at once. */
function valuesAt(root: unknown, steps: readonly string[]): unknown[] {
  const found: unknown[] = [];
  // This is a stack and not a recursion, because a record may nest its arrays to any depth.
  const pending: [node: unknown, depth: number][] = [[root, 0]];
  for (let next; (next = pending.pop());) {
    const [node, depth] = next;
    if (depth === steps.length) found.push(node);
    if (typeof node !== 'object' || node === null) continue;
    if (Array.isArray(node) && !/^\d+$/.test(steps[depth] ?? '')) {
      for (const element of node) pending.push([element, depth]);
      continue;
    }
    for (let end = depth, name = ''; end < steps.length; end++) {
      name = end === depth ? steps[end]! : `${name}.${steps[end]}`;
      if (Object.hasOwn(node, name)) pending.push([(node as Record<string, unknown>)[name], end + 1]);
    }
  }
  return found;
}

/**
 * Returns a quick test that every JSON text with this value passes, so that the others need not be parsed. A string may
 * be written with escapes, and a number with its decimal point anywhere among its significant digits.
 */
function quickTest(value: string): (json: string) => boolean {
  const digits = NUMBER.exec(value)?.[1]?.replace('.', '');
  const significant = digits === undefined ? undefined : (/[1-9](?:\d{0,14}[1-9])?/.exec(digits)?.[0] ?? '');
  const asNumber = significant === undefined ? undefined : new RegExp(significant.split('').join('\\.?'));
  return (json) => (asNumber ? asNumber.test(json) : json.includes(value)) || json.includes('\\');
}

export function fieldMatcher({ name, value }: FieldCondition): (json: string) => boolean {
  const steps = name
    .replace(/\[(\d+)\]/g, '.$1')
    .replace(/\[\*?\]/g, '')
    .replace(/^\$?\./, '')
    .split('.');
  if (value === undefined) return (json) => valuesAt(parse(json), steps).length > 0;

  const mayHold = quickTest(value);
  const number = NUMBER.test(value) ? Number(value) : NaN;
  // Above 2^53, several integers parse to the same double, so their digits are compared too.
  const isRounded = /^-?\d+$/.test(value) && !Number.isSafeInteger(number);
  const isEqual = (found: unknown): boolean =>
    typeof found === 'number'
      ? found === number
      : (typeof found !== 'object' || found === null) && `${found as string | boolean | null}` === value;
  const holds = (json: string): boolean => valuesAt(parse(json), steps).some(isEqual);
  return (json) => mayHold(json) && holds(json) && (!isRounded || holds(quoteNumbers(json)));
}
