/** Lays out a schema's text for reading. It works on the tokens, and not on their values, so every number keeps its digits. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s{}[\],:"]+/gs;
const MAX_LINE = 96;
const MAX_DEPTH = 256;
const INDENT = '  ';

/** A token, or an object or array with the items between its commas. */
type Part = string | { readonly brackets: string; readonly items: Part[][]; width: number };

const widthOf = (part: Part): number => (typeof part === 'string' ? part.length : part.width);

/** A record that a client wrote to `_schemas` can hold any text. */
function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Returns undefined if the JSON is nested too deeply to print. */
function group(text: string): Part[] | undefined {
  const open = [{ brackets: '', items: [[]] as Part[][], width: 0 }];
  for (const [token] of text.matchAll(TOKEN)) {
    const inner = open.at(-1)!;
    if (token === '{' || token === '[') {
      if (open.push({ brackets: token === '{' ? '{}' : '[]', items: [[]], width: 4 }) > MAX_DEPTH)
        return undefined;
    } else if (token === ',') {
      inner.items.push([]);
      inner.width += 2;
    } else {
      const isClosing = token === '}' || token === ']';
      const part = isClosing ? open.pop()! : token === ':' ? ': ' : token;
      open.at(-1)!.items.at(-1)!.push(part);
      open.at(-1)!.width += widthOf(part);
    }
  }
  return open[0]!.items[0];
}

/**
 * A short object or array stays on one line, unless it is the whole schema or lists objects. So each field has a line of
 * its own, and a diff names the fields that changed.
 */
function print(parts: Part[], indent: string, isInline: boolean): string {
  const fits = indent.length + parts.reduce((sum, part) => sum + widthOf(part), 0) <= MAX_LINE;
  const isObject = (part: Part | undefined): boolean => typeof part === 'object' && part.brackets === '{}';
  const printPart = (part: Part): string => {
    if (typeof part === 'string') return part;
    const { brackets, items } = part;
    if (items.length === 1 && items[0]!.length === 0) return brackets;
    const [left, right] = brackets;
    if (isInline || (fits && indent !== '' && !items.every((item) => isObject(item.at(-1))))) {
      const space = isObject(part) ? ' ' : '';
      return `${left}${space}${items.map((item) => print(item, indent, true)).join(', ')}${space}${right}`;
    }
    const inner = indent + INDENT;
    return `${left}\n${items.map((item) => inner + print(item, inner, false)).join(',\n')}\n${indent}${right}`;
  };
  return parts.map(printPart).join('');
}

export function layOut({ type, text }: { type: string; text: string }): string {
  const parts = type !== 'PROTOBUF' && isJson(text) && group(text);
  return parts ? print(parts, '', false) : text.trimEnd();
}
