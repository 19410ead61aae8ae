/** Parses options: `name = value`, where a value can be a message in Protobuf's text format. */
import { SCHEMA_LIMITS } from '../../limits.ts';
import { mapValue, type Option, type OptionValue } from '../file.ts';
import type { Scanner } from './scanner.ts';

/** Reads a name that may stand in brackets, and returns it without them. */
function bracketed(scanner: Scanner, open: string, close: string): string | undefined {
  if (!scanner.take(open)) return undefined;
  const name = scanner.word("an extension's name");
  scanner.expect(close, "after the extension's name");
  return name;
}

function parseList(scanner: Scanner): OptionValue {
  const items: OptionValue[] = [];
  while (!scanner.take(']')) {
    items.push(parseValue(scanner));
    if (scanner.peek() !== ']') scanner.expect(',', 'or "]" after an item of the list');
  }
  return { kind: 'list', items };
}

function parseMap(scanner: Scanner): OptionValue {
  const members: [string, OptionValue][] = [];
  while (!scanner.take('}')) {
    const extension = bracketed(scanner, '[', ']');
    const name = extension === undefined ? scanner.word('a field name or "}"') : `[${extension}]`;
    if (scanner.peek() !== '{') scanner.expect(':', "after the field's name");
    members.push([name, parseValue(scanner)]);
    if (!scanner.take(',')) scanner.take(';');
  }
  return mapValue(members);
}

function parseValue(scanner: Scanner): OptionValue {
  if (scanner.take('{')) return scanner.nested(() => parseMap(scanner));
  if (scanner.take('[')) return scanner.nested(() => parseList(scanner));
  if (scanner.isAtString()) return { kind: 'string', text: scanner.string('a value') };
  return { kind: 'word', text: scanner.word("the option's value") };
}

export function parseOption(scanner: Scanner): Option {
  const { line } = scanner;
  const custom = bracketed(scanner, '(', ')');
  const name = custom ?? scanner.word("an option's name");
  const path: string[] = [];
  while (scanner.take('.')) {
    const extension = bracketed(scanner, '(', ')');
    const steps = extension ? [`(${extension})`] : scanner.word("the name of the option's field").split('.');
    if (path.length + steps.length > SCHEMA_LIMITS.depth) throw scanner.tooDeep();
    path.push(...steps);
  }
  scanner.expect('=', "after the option's name");
  return { name, isCustom: custom !== undefined, path, value: parseValue(scanner), line };
}

/** Reads the options in square brackets that may follow a field, an enum value or an extension range. */
export function parseOptionList(scanner: Scanner): Option[] {
  const options: Option[] = [];
  if (!scanner.take('[')) return options;
  do options.push(parseOption(scanner));
  while (scanner.take(','));
  scanner.expect(']', 'or "," after an option');
  return options;
}
