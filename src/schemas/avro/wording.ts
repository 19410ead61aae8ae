/** How messages name types and values. */
import { quote } from '../../host/wording.ts';
import type { Json } from '../json/parse.ts';
import { printJson } from '../json/print.ts';
import { type AvroType, isNamed, typeName } from './types.ts';

const LISTED_NAMES = 10;

export function listNames(names: readonly string[]): string {
  return names.slice(0, LISTED_NAMES).map(quote).join(', ') + (names.length > LISTED_NAMES ? ', ...' : '');
}

export function describeType(type: AvroType): string {
  if (type.kind === 'union') return `the union [${listNames(type.branches.map(typeName))}]`;
  return isNamed(type) ? `the ${type.kind} ${quote(type.fullName)}` : `the type "${type.kind}"`;
}

export function describeJson(json: Json | undefined): string {
  if (json === undefined) return 'nothing';
  if (typeof json === 'string') return quote(json);
  if (Array.isArray(json)) return 'an array';
  return json instanceof Map ? 'an object' : printJson(json).slice(0, 60);
}
