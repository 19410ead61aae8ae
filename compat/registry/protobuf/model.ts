/** Random .proto files, in a form that is easy to change and that is written out without Ottla's printer. */
import type { Dice } from '../../harness/dice.ts';
import { randomOptions, OPTION_DECLARATIONS } from './options.ts';

export interface Field {
  kind: 'field';
  name: string;
  number: number;
  label: string;
  /** A scalar, a built-in type, or a dot and the path of a type in this file. */
  type: string;
  mapKey?: string;
  /** Spells the map with a message for its entries, as the text of a descriptor does. */
  hasEntryMessage?: boolean;
  options: string[];
}

export interface Block {
  kind: 'message' | 'enum' | 'oneof' | 'group';
  name: string;
  /** What stands before and after a group's name. */
  label?: string;
  number?: number;
  members: Member[];
}

/** A string is a statement that no change looks into. */
export type Member = Field | Block | string;

export interface Model {
  syntax: '' | 'proto2' | 'proto3';
  packageName: string;
  declaresOptions: boolean;
  members: Member[];
}

export const SCALARS =
  'double float int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool string bytes'.split(
    ' ',
  );
export const MAP_KEYS = ['string', 'string', 'int32', 'int64', 'uint32', 'sint64', 'fixed32', 'bool'];
export const PACKAGES = ['', '', 'shop', 'shop', 'com.acme', 'com.acme.v2'];
const TYPE_NAMES = ['Order', 'Item', 'Address', 'Status', 'Kind', 'Event', 'constructor', '__proto__'];
const FIELD_NAMES = [
  'id',
  'name',
  'total_cents',
  'createdAt',
  'x',
  'message',
  'constructor',
  '__proto__',
  'a_1',
];
const BUILT_IN_TYPES = [
  'google.protobuf.Timestamp',
  '.google.protobuf.Duration',
  'google.protobuf.StringValue',
  'google.protobuf.NullValue',
  'google.type.Money',
  'google.type.DayOfWeek',
  'confluent.type.Decimal',
];
const IMPORTS = [
  '"google/protobuf/timestamp.proto"',
  '"google/protobuf/duration.proto"',
  'public "google/type/money.proto"',
  'weak "google/protobuf/any.proto"',
  '"confluent/meta.proto"',
  "'unused/missing.proto'",
];

export function isBlock(member: Member): member is Block {
  return typeof member !== 'string' && member.kind !== 'field';
}

export function isField(member: Member): member is Field {
  return typeof member !== 'string' && member.kind === 'field';
}

export function blocksIn(members: readonly Member[]): Block[] {
  return members.filter(isBlock).flatMap((block) => [block, ...blocksIn(block.members)]);
}

function typePaths(members: readonly Member[], prefix = ''): string[] {
  return members
    .filter(isBlock)
    .filter(({ kind }) => kind === 'message' || kind === 'enum')
    .flatMap(({ name, members }) => [`${prefix}.${name}`, ...typePaths(members, `${prefix}.${name}`)]);
}

function maybe<T>(dice: Dice, oneIn: number, make: () => T[]): T[] {
  return dice.oneIn(oneIn) ? make() : [];
}

export function randomType(dice: Dice, model: Model): string {
  const own = typePaths(model.members);
  return dice.pick(dice.pick([SCALARS, SCALARS, SCALARS, SCALARS, own, own, BUILT_IN_TYPES])) ?? 'string';
}

export function randomLabel(dice: Dice, model: Model): string {
  return dice.pick(
    model.syntax === 'proto3'
      ? ['', '', 'optional', 'repeated']
      : ['optional', 'optional', 'required', 'repeated'],
  );
}

/** Mostly a number that the message does not use yet. */
export function freeNumber(dice: Dice, message: Block): number {
  const siblings = [message, ...message.members.filter(isBlock).filter(({ kind }) => kind === 'oneof')];
  const used = siblings
    .flatMap(({ members }) => members)
    .map((member) => typeof member !== 'string' && member.number);
  let number = dice.between(1, 8);
  if (!dice.oneIn(30)) while (used.includes(number)) number++;
  return number;
}

export function randomField(dice: Dice, model: Model, number: number): Field {
  const name = dice.pick(FIELD_NAMES) + (dice.oneIn(8) ? '' : `_${number}`);
  const type = randomType(dice, model);
  const field: Field = {
    kind: 'field',
    name,
    number,
    label: randomLabel(dice, model),
    type,
    options: randomOptions(dice, 'field'),
  };
  if (dice.oneIn(6)) Object.assign(field, { mapKey: dice.pick(MAP_KEYS), hasEntryMessage: dice.oneIn(3) });
  if (dice.oneIn(10)) field.options.push(`json_name = ${dice.pick(['"alias"', "'it\\'s'"])}`);
  if (model.syntax !== 'proto3' && dice.oneIn(5)) {
    const values =
      type === 'string'
        ? ['""', '"a\\tb \\"c\\" \\303\\x41"', '"é" "!"']
        : ['0x1F', '-010', '1.50', '2e-3', 'inf', 'true', '"abc"'];
    field.options.splice(dice.below(field.options.length + 1), 0, `default = ${dice.pick(values)}`);
  }
  return field;
}

function optionStatements(dice: Dice, owner: Parameters<typeof randomOptions>[1]): string[] {
  return randomOptions(dice, owner).map((option) => `option ${option};`);
}

function bracketed(options: readonly string[]): string {
  return options.length > 0 ? ` [${options.join(', ')}]` : '';
}

function randomRanges(dice: Dice): string {
  const range = (from: number): string =>
    dice.pick([`${from}`, `${from} to ${from + dice.below(9)}`, `${from} to max`]);
  return dice.some(3, () => range(dice.between(100, 130))).join(', ');
}

function randomReserved(dice: Dice): string[] {
  const names = (): string => dice.some(3, () => `"${dice.pick(['old', 'Gone', 'b', 'a'])}"`).join(', ');
  return maybe(dice, 5, () =>
    dice.some(2, () => `reserved ${dice.oneIn(3) ? names() : randomRanges(dice)};`),
  );
}

/** The new message or enum has no fields yet. Its name is one that `siblings` lacks. */
export function randomTypeBlock(dice: Dice, siblings: readonly Member[], kind: 'message' | 'enum'): Block {
  const taken = siblings.filter(isBlock).map(({ name }) => name);
  const name = dice.pick(TYPE_NAMES.filter((each) => !taken.includes(each))) ?? `Type${taken.length}`;
  const value = (index: number): string =>
    `${dice.pick(['RED', 'BLUE', 'green'])}_${index} = ${index && dice.between(-2, 5)}${bracketed(randomOptions(dice, 'enum_value'))};`;
  const members = [
    ...(kind === 'enum' ? dice.some(4, value) : []),
    ...optionStatements(dice, kind),
    ...randomReserved(dice),
  ];
  return { kind, name, members };
}

export function addOneof(dice: Dice, message: Block): Block {
  const name = `${dice.pick(['choice', 'body'])}_${message.members.length}`;
  const oneof: Block = { kind: 'oneof', name, members: optionStatements(dice, 'oneof') };
  message.members.push(oneof);
  return oneof;
}

function fillMessage(dice: Dice, model: Model, message: Block): void {
  const addFields = (block: Block, least: number, most: number): void => {
    for (let left = dice.between(least, most); left > 0; left--) {
      block.members.push(
        randomField(dice, model, freeNumber(dice, block.kind === 'group' ? block : message)),
      );
    }
  };
  addFields(message, 0, 4);
  for (let left = dice.pick([0, 0, 1, 1, 2]); left > 0; left--)
    addFields(addOneof(dice, message), dice.oneIn(10) ? 0 : 1, 3);
  if (model.syntax !== 'proto3' && dice.oneIn(5)) {
    const number = freeNumber(dice, message);
    const group: Block = {
      kind: 'group',
      name: `Group${number}`,
      label: randomLabel(dice, model),
      number,
      members: [],
    };
    addFields(group, 0, 2);
    dice
      .pick([message, ...message.members.filter(isBlock).filter(({ kind }) => kind === 'oneof')])
      .members.push(group);
  }
  if (model.syntax !== 'proto3' && dice.oneIn(5)) {
    message.members.push(`extensions ${randomRanges(dice)}${bracketed(randomOptions(dice, 'oneof'))};`);
  }
  if (dice.oneIn(8)) message.members.push(randomExtend(dice, message.name));
  message.members = dice.shuffled(message.members);
}

function randomExtend(dice: Dice, extendee: string): string {
  const field = (): string =>
    `${dice.pick(['optional', 'repeated'])} ${dice.pick([...SCALARS, extendee])} more_${dice.below(99)} = ${dice.between(100, 120)};`;
  return `extend ${extendee} { ${dice.oneIn(8) ? '' : dice.some(2, field).join(' ')} }`;
}

function randomService(dice: Dice, message: string): string {
  const argument = (): string =>
    `(${dice.pick(['', 'stream '])}${dice.pick([message, 'google.protobuf.Empty'])})`;
  const method = (): string =>
    `rpc ${dice.pick(['Get', 'Add'])}${argument()} returns ${argument()}${dice.oneIn(2) ? ';' : ` { ${optionStatements(dice, 'method').join(' ')} }`}`;
  return `service Shop { ${dice.shuffled([...dice.some(3, method), ...optionStatements(dice, 'service')]).join(' ')} }`;
}

export function randomModel(dice: Dice): Model {
  const syntax = dice.pick(['proto3', 'proto3', 'proto3', 'proto2', 'proto2', ''] as const);
  const model: Model = {
    syntax,
    packageName: dice.pick(PACKAGES),
    declaresOptions: dice.oneIn(5),
    members: [],
  };
  const addTypes = (members: Member[], least: number, depth: number): void => {
    for (let index = 0, count = dice.between(least, 3 - depth); index < count; index++) {
      const block = randomTypeBlock(dice, members, index >= least && dice.oneIn(2) ? 'enum' : 'message');
      members.push(block);
      if (block.kind === 'message' && dice.oneIn(2)) addTypes(block.members, 0, depth + 1);
    }
  };
  addTypes(model.members, 1, 0);
  for (const block of blocksIn(model.members)) if (block.kind === 'message') fillMessage(dice, model, block);
  const first = (model.members[0] as Block).name;
  model.members = dice.shuffled([
    ...model.members,
    ...optionStatements(dice, 'file'),
    ...maybe(dice, 3, () => dice.some(3, () => `import ${dice.pick(IMPORTS)};`)),
    ...maybe(dice, 8, () => dice.some(2, () => randomExtend(dice, first))),
    ...maybe(dice, 8, () => [randomService(dice, first)]),
  ]);
  return model;
}

/** Writes a model with random spacing, comments and spellings of its type names. */
export function writeModel(dice: Dice, model: Model): string {
  const own = typePaths(model.members);
  const newline = dice.pick(['\n', '\n', '\r\n', ' ', '\n\t']);
  const join = (statements: string[]): string =>
    statements
      .map((each) => each + (dice.oneIn(25) ? dice.pick([' // note\n', '\n/** a\n * b */']) : ''))
      .join(newline);

  function typeName(type: string, scope: string): string {
    if (!type.startsWith('.') || type.includes('google')) return type;
    // A change may have removed the type. A few fields keep it, so that both registries must refuse the schema.
    if (!own.includes(type) && !dice.oneIn(10)) return 'bytes';
    const prefix = model.packageName && `.${model.packageName}`;
    const parent = type.slice(0, type.lastIndexOf('.') + 1);
    const shortest = type.slice(`${scope}.`.startsWith(parent) ? parent.length : 1);
    return dice.pick([shortest, shortest, prefix + type, (prefix + type).slice(1)]);
  }

  function writeField(field: Field, scope: string, owner: Block['kind']): string {
    const { name, number, mapKey } = field;
    const type = typeName(field.type, scope);
    const rest = `${name} = ${dice.oneIn(30) ? `0x${number.toString(16)}` : number}${bracketed(field.options)};`;
    if (!mapKey || owner !== 'message') return `${owner === 'oneof' ? '' : field.label} ${type} ${rest}`;
    if (!field.hasEntryMessage) return `map<${mapKey},${type}> ${rest}`;
    const label = model.syntax === 'proto3' ? '' : 'optional';
    const entry = `message F${number}Entry { option map_entry = true; ${label} ${mapKey} key = 1; ${label} ${type} value = 2; }`;
    return `${entry} repeated F${number}Entry ${rest}`;
  }

  function write(member: Member, scope: string, owner: Block['kind']): string {
    if (typeof member === 'string') return member;
    if (isField(member)) return writeField(member, scope, owner);
    const { kind, name, label, number, members } = member;
    const heading =
      kind === 'group' ? `${owner === 'oneof' ? '' : label} group ${name} = ${number}` : `${kind} ${name}`;
    const inner = kind === 'message' ? `${scope}.${name}` : scope;
    return join([`${heading} {`, ...members.map((each) => write(each, inner, kind)), '}']);
  }

  return join([
    ...(model.syntax ? [`syntax = "${model.syntax}";`] : []),
    ...(model.packageName ? [`package ${model.packageName};`] : []),
    ...model.members.map((member) => write(member, '', 'message')),
    ...(model.declaresOptions ? [OPTION_DECLARATIONS] : []),
  ]);
}
