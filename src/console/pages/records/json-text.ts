/**
 * Reads JSON as spans of its text, one level at a time. So a number keeps its digits, an object keeps its order and its
 * repeated names, and a huge or deeply nested value costs only what is shown of it.
 */

/** A value's place in the text, from `start` up to but not including `end`. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Member extends Span {
  /** The name in an object, or the index in an array. */
  readonly name: string | number;
}

const MAX_INDENTED_LEVELS = 12;

/** Only the verdict of `JSON.parse` is used, because its result has rounded numbers. */
export function jsonProblem(text: string): string | undefined {
  try {
    JSON.parse(text);
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

/** Returns the position of the first character at or after `start` that the pattern matches. */
function find(text: string, start: number, pattern: RegExp): number {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex - 1 : text.length;
}

function endOfValue(text: string, start: number): number {
  if (!'"[{'.includes(text[start]!)) return find(text, start, /[\s,\]}]/g);
  let [at, depth] = [start, 0];
  do {
    const character = text[at++];
    if (character === '[' || character === '{') depth++;
    else if (character === ']' || character === '}') depth--;
    else if (character === '"') {
      while (text[at] !== '"') at += text[at] === '\\' ? 2 : 1;
      at++;
    }
  } while (depth > 0);
  return at;
}

/** Returns the span of the whole value, or undefined if the text is not JSON. */
export function rootOf(text: string): Span | undefined {
  // Windows programs put a byte order mark first, which `trim` counts as white space.
  return jsonProblem(text.trim()) ? undefined : { start: find(text, 0, /\S/g), end: text.trimEnd().length };
}

/** Returns up to `limit` members of an object or an array in valid JSON. With `after`, they follow that member. */
export function membersOf(text: string, parent: Span, limit: number, after?: Member): Member[] {
  const members: Member[] = [];
  for (let last = after; members.length < limit; members.push(last)) {
    let start = find(text, last?.end ?? parent.start + 1, /[^\s,]/g);
    if (start === parent.end - 1) break;
    let name: Member['name'] = last ? Number(last.name) + 1 : 0;
    if (text[parent.start] === '{') {
      const nameEnd = endOfValue(text, start);
      name = JSON.parse(text.slice(start, nameEnd)) as string;
      start = find(text, nameEnd, /[^\s:]/g);
    }
    last = { name, start, end: endOfValue(text, start) };
  }
  return members;
}

/** Puts each member of valid JSON on a line of its own. */
export function indentJson(text: string, span = rootOf(text)!, level = 0): string {
  const members =
    '[{'.includes(text[span.start]!) && level < MAX_INDENTED_LEVELS ? membersOf(text, span, Infinity) : [];
  if (members.length === 0) return text.slice(span.start, span.end);
  const margin = `\n${'  '.repeat(level)}`;
  const lines = members.map((member) => {
    const name = typeof member.name === 'string' ? `${JSON.stringify(member.name)}: ` : '';
    return `${margin}  ${name}${indentJson(text, member, level + 1)}`;
  });
  return `${text[span.start]}${lines.join(',')}${margin}${text[span.end - 1]}`;
}
