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

const stepsOf = (path: string): string[] =>
  path
    .replace(/\[(\d+)\]/g, '.$1')
    .replace(/\[\*?\]/g, '')
    .replace(/^\$?\./, '')
    .split('.');

/** Returns a pattern for a number's first significant digits, among which its decimal point may stand anywhere. */
function digitsPattern(value: string): { source: string; count: number } | undefined {
  const digits = NUMBER.exec(value)?.[1]?.replace('.', '');
  if (digits === undefined) return undefined;
  const significant = /[1-9](?:\d{0,14}[1-9])?/.exec(digits)?.[0] ?? '';
  return { source: significant.split('').join('\\.?'), count: significant.length };
}

/** JSON spells these characters only as themselves or as `\u00XX`, and they read the same as UTF-8 and as Latin-1. */
const PLAIN_START = /^[ !#-.0-[\]-~]{0,64}/;
/** A number with more digits than this may be rounded to the wanted one. */
const EXACT_DIGITS = 15;

function spellings(plain: string): string {
  return plain.replace(/./g, (character) => {
    const [high, low] = character.charCodeAt(0).toString(16);
    return `(?:\\x${high}${low}|\\\\u00${high}[${low}${low!.toUpperCase()}])`;
  });
}

function valuePattern(value: string): string {
  const plain = PLAIN_START.exec(value)![0];
  const digits = digitsPattern(value);
  const start = digits?.count ? `[0.]*${digits.source}` : '0';
  const number =
    digits && `-?${start}(?:[0.]*(?![\\d.])|[\\d.]{${Math.max(0, EXACT_DIGITS - digits.count)}})`;
  const literal = /^(?:true|false|null)$/.test(value) && value;
  return ['\\[', `"${spellings(plain)}${plain === value ? '"' : ''}`, number, literal]
    .filter(Boolean)
    .join('|');
}

/**
 * Returns a pattern that every JSON text with the field matches, so that the others need not be parsed. It looks for the
 * path's last name, followed by the value or by an array that may hold it.
 */
function memberPattern({ name, value }: FieldCondition): RegExp {
  const last = stepsOf(name).at(-1)!;
  if (/^\d+$/.test(last)) return /(?:)/;
  const plainName = PLAIN_START.exec(last)![0] === last ? last : '';
  return new RegExp(
    `${spellings(plainName)}"\\s*:${value === undefined ? '' : `\\s*(?:${valuePattern(value)})`}`,
  );
}

/** Returns a test that all bytes pass which hold a JSON text with the field. They may hold much else, as a batch does. */
export function fieldQuickTest(condition: FieldCondition): (bytes: Buffer) => boolean {
  const member = memberPattern(condition);
  const { value = '' } = condition;
  // A number has many spellings, and so has a string with one of these characters.
  const text = Buffer.from(NUMBER.test(value) || /["/\\\p{Cc}\ufffd]/u.test(value) ? '' : value);
  return (bytes) => (bytes.includes(text) || bytes.includes('\\u')) && member.test(bytes.toString('latin1'));
}

/** Returns a quick test that every JSON text with this value passes, wherever it stands. A string may have escapes. */
function valueTest(value: string): (json: string) => boolean {
  const digits = digitsPattern(value);
  const asNumber = digits && new RegExp(digits.source);
  return (json) => (asNumber ? asNumber.test(json) : json.includes(value)) || json.includes('\\');
}

export function fieldMatcher(condition: FieldCondition): (json: string) => boolean {
  const { name, value } = condition;
  const [steps, member] = [stepsOf(name), memberPattern(condition)];
  if (value === undefined) return (json) => member.test(json) && valuesAt(parse(json), steps).length > 0;

  const mayHoldValue = valueTest(value);
  const mayHold = (json: string): boolean => mayHoldValue(json) && member.test(json);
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
