/** Puts parts of a schema into messages. A user's text is shortened, and its control characters are escaped. */
import type { Json } from '../json/parse.ts';
import { printJson } from '../json/print.ts';

const MAX_LENGTH = 200;

export function excerpt(json: Json): string {
  const text = printJson(typeof json === 'string' ? json.slice(0, MAX_LENGTH) : json);
  return text.length > MAX_LENGTH ? `${text.slice(0, MAX_LENGTH)}...` : text;
}

export function escapePointer(name: string): string {
  return name.replaceAll('~', '~0').replaceAll('/', '~1');
}

export function unescapePointer(step: string): string {
  return step.replaceAll('~1', '/').replaceAll('~0', '~');
}

/** A long JSON pointer keeps its end, which names the field. */
export function printPointer(pointer: string): string {
  const end = pointer.length > MAX_LENGTH ? `/...${pointer.slice(-MAX_LENGTH)}` : pointer;
  return `#${JSON.stringify(end).slice(1, -1)}`;
}
