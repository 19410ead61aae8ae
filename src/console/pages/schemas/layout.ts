/** Lays out a schema's text for reading. The text is never parsed into values, so every number keeps its digits. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s{}[\],:"]+/gs;
const MAX_LINE = 96;
const INDENT = '  ';

/** A token, or an object or array with the items between its commas. */
type Part = string | { readonly brackets: string; readonly items: Part[][]; width: number };

const widthOf = (part: Part): number => (typeof part === 'string' ? part.length : part.width);

/** Returns undefined if the brackets do not match, which only a record that a client wrote to `_schemas` can cause. */
function group(text: string, maxDepth = 256): Part[] | undefined {
  const open = [{ brackets: '', items: [[]] as Part[][], width: 0 }];
  for (const [token] of text.matchAll(TOKEN)) {
    const inner = open.at(-1)!;
    if (token === '{' || token === '[') {
      if (open.push({ brackets: token === '{' ? '{}' : '[]', items: [[]], width: 4 }) > maxDepth)
        return undefined;
    } else if (token === ',') {
      inner.items.push([]);
      inner.width += 2;
    } else {
      const isClosing = token === '}' || token === ']';
      if (isClosing && token !== inner.brackets[1]) return undefined;
      const part = isClosing ? open.pop()! : token === ':' ? ': ' : token;
      open.at(-1)!.items.at(-1)!.push(part);
      open.at(-1)!.width += widthOf(part);
    }
  }
  return open.length === 1 && open[0]!.items.length === 1 ? open[0]!.items[0] : undefined;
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
  const parts = type === 'PROTOBUF' ? undefined : group(text);
  return parts ? print(parts, '', false) : text.trimEnd();
}
