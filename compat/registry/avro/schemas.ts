/** Generates Avro schemas that use every construct. Names come from small pools, so that they collide in telling ways. */
import type { Dice } from '../../harness/dice.ts';

export interface FieldJson {
  name: string;
  type: TypeJson;
  default?: unknown;
  aliases?: string[];
  [attribute: string]: unknown;
}

export interface Definition {
  type: string;
  name?: string;
  namespace?: string;
  aliases?: string[];
  fields?: FieldJson[];
  symbols?: string[];
  items?: TypeJson;
  values?: TypeJson;
  size?: number;
  [attribute: string]: unknown;
}

export type TypeJson = string | Definition | TypeJson[];

export const PRIMITIVES = ['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string'];
export const NAMESPACES = ['shop', 'shop.eu', 'bank'];
export const TYPE_NAMES = [
  'Order',
  'Line',
  'Item',
  'Card',
  'Kind',
  'Hash',
  'Node',
  'record',
  'constructor',
  '__proto__',
];
export const FIELD_NAMES = [
  'id',
  'total',
  'name',
  'tags',
  'next',
  'when',
  'string',
  'Order',
  'toString',
  '__proto__',
];
export const SYMBOLS = ['NEW', 'PAID', 'SENT', 'LOST', 'NaN', 'valueOf'];

const TIMESTAMPS = ['millis', 'micros', 'nanos'].flatMap((unit) => [
  `timestamp-${unit}`,
  `local-timestamp-${unit}`,
]);
const LOGICAL_TYPES: readonly Definition[] = [
  ...['date', 'time-millis'].map((logicalType) => ({ type: 'int', logicalType })),
  ...['time-micros', ...TIMESTAMPS].map((logicalType) => ({ type: 'long', logicalType })),
  { type: 'bytes', logicalType: 'decimal', precision: 30, scale: 2 },
  { type: 'bytes', scale: 0, precision: 4, logicalType: 'decimal' },
  { type: 'bytes', logicalType: 'big-decimal' },
  { type: 'string', logicalType: 'uuid' },
  { type: 'string', logicalType: 'date' },
];
const FIXED_KINDS = [
  ...[0, 1, 4].map((size) => ({ size })),
  { size: 16, logicalType: 'uuid' },
  { size: 12, logicalType: 'duration' },
  { size: 8, logicalType: 'decimal', precision: 18, scale: 4 },
];
const TEXTS = ['', 'a', 'say "hi"\n', 'é€😀', 'a\\b/\u0001', 'ÿ\u0000'];
const ATTRIBUTE_VALUES = [
  ...TEXTS,
  null,
  true,
  7,
  2.5,
  1e-7,
  1e21,
  [2, 'b', null],
  { z: 1, a: { y: [], b: 0.5 } },
];

export function isDefinition(type: TypeJson): type is Definition {
  return typeof type === 'object' && !Array.isArray(type);
}

export class SchemaMaker {
  readonly #dice: Dice;
  /** The named types so far, by their full names. */
  readonly definitions = new Map<string, Definition>();
  readonly #fullNames = new Map<Definition, string>();

  constructor(dice: Dice) {
    this.#dice = dice;
  }

  type(depth: number, namespace: string): TypeJson {
    return depth > 0 && this.#dice.oneIn(4) ? this.#union(depth, namespace) : this.branch(depth, namespace);
  }

  /** Any type but a union. */
  branch(depth: number, namespace: string): TypeJson {
    const dice = this.#dice;
    const choice = dice.below(depth > 0 ? 14 : 9);
    if (choice < 4)
      return dice.oneIn(6) ? this.decorated({ type: dice.pick(PRIMITIVES) }) : dice.pick(PRIMITIVES);
    if (choice === 4) return { ...dice.pick(LOGICAL_TYPES) };
    if (choice === 5) return this.#enum(namespace);
    if (choice === 6) return Object.assign(this.#named('fixed', namespace), dice.pick(FIXED_KINDS));
    if (choice < 9) return this.#use(namespace);
    if (choice === 9) return this.decorated({ type: 'array', items: this.type(depth - 1, namespace) });
    if (choice === 10) return this.decorated({ values: this.type(depth - 1, namespace), type: 'map' });
    return this.record(depth, namespace);
  }

  record(depth: number, namespace: string): Definition {
    const record = this.#named(this.#dice.oneIn(30) ? 'error' : 'record', namespace);
    const inner = this.#fullNames.get(record)!.replace(/\.?[^.]*$/, '');
    const names = this.#dice.shuffled(FIELD_NAMES).slice(0, this.#dice.between(depth > 2 ? 2 : 0, 4));
    record.fields = names.map((name) => this.field(name, depth - 1, inner));
    return record;
  }

  field(name: string, depth: number, namespace: string): FieldJson {
    const dice = this.#dice;
    const field: FieldJson = this.decorated({ name, type: this.type(depth, namespace) });
    if (dice.oneIn(2)) field.default = this.defaultFor(field.type);
    if (dice.oneIn(10)) field.order = dice.pick(['ascending', 'descending', 'ignore']);
    if (dice.oneIn(10)) field.aliases = dice.shuffled(['old', 'former', 'ID']).slice(0, dice.below(3));
    return field;
  }

  decorated<Target extends Record<string, unknown>>(target: Target): Target {
    const dice = this.#dice;
    for (const name of dice.oneIn(5)
      ? dice.some(3, () => dice.pick(['doc', 'doc', 'x', 'Z', 'connect.name']))
      : []) {
      Object.assign(target, { [name]: dice.pick(name === 'doc' ? TEXTS : ATTRIBUTE_VALUES) });
    }
    return target;
  }

  /** Returns undefined if the type has no default that is easy to find. */
  defaultFor(type: TypeJson, depth = 3): unknown {
    const dice = this.#dice;
    if (depth === 0) return undefined;
    if (Array.isArray(type))
      return type.length === 0
        ? undefined
        : this.defaultFor(dice.oneIn(8) ? dice.pick(type) : type[0]!, depth);
    const definition = isDefinition(type) ? type : (this.definitions.get(type) ?? { type });
    const parts = (part: TypeJson): unknown[] =>
      dice
        .some(2, () => this.defaultFor(part, depth - 1))
        .filter((value) => value !== undefined && dice.oneIn(2));
    switch (definition.type) {
      case 'null':
        return null;
      case 'boolean':
        return dice.oneIn(2);
      case 'int':
      case 'long':
        return dice.pick([0, -1, 42, definition.type === 'int' ? 2 ** 31 - 1 : 2 ** 53 - 1]);
      case 'float':
      case 'double':
        return dice.pick([0, -3, 0.1, 1.23456789012, 1e-5, 12_345_678]);
      case 'bytes':
      case 'string':
        return dice.pick(TEXTS);
      case 'fixed':
        return '\u0001'.repeat(definition.size ?? 0);
      case 'enum':
        return dice.pick(definition.symbols ?? []);
      case 'array':
        return parts(definition.items!);
      case 'map':
        return Object.fromEntries(
          parts(definition.values!).map((value, index) => [index === 0 ? 'z' : 'a', value]),
        );
      default: {
        const given = definition.fields?.filter((field) => field.default === undefined || dice.oneIn(2));
        const members = given?.map((field) => [field.name, this.defaultFor(field.type, depth - 1)] as const);
        return members?.every(([, value]) => value !== undefined) ? Object.fromEntries(members) : undefined;
      }
    }
  }

  /** What no two branches of a union may share. */
  branchName(type: TypeJson, namespace: string): string {
    if (Array.isArray(type)) return 'union';
    if (isDefinition(type))
      return this.#fullNames.get(type) ?? type.name ?? this.branchName(type.type, namespace);
    const fullName = `${namespace}.${type}`;
    return this.definitions.has(fullName) ? fullName : type;
  }

  #union(depth: number, namespace: string): TypeJson[] {
    const dice = this.#dice;
    const branches = new Map<string, TypeJson>(dice.oneIn(2) ? [['null', 'null']] : []);
    for (let left = dice.between(1, 3); left > 0; left--) {
      const before = this.definitions.size;
      const branch = this.branch(depth - 1, namespace);
      const name = this.branchName(branch, namespace);
      if (!branches.has(name)) branches.set(name, branch);
      else for (const lost of [...this.definitions.keys()].slice(before)) this.definitions.delete(lost);
    }
    return dice.oneIn(4) ? [...branches.values()].reverse() : [...branches.values()];
  }

  #use(namespace: string): TypeJson {
    const dice = this.#dice;
    if (this.definitions.size === 0) return 'string';
    const fullName = dice.pick([...this.definitions.keys()]);
    const shortName = fullName.split('.').at(-1)!;
    const name = fullName === `${namespace}.${shortName}` && dice.oneIn(2) ? shortName : fullName;
    return dice.oneIn(15) && name !== 'record' ? { type: name } : name;
  }

  #enum(namespace: string): Definition {
    const dice = this.#dice;
    const symbols = dice.shuffled(SYMBOLS).slice(0, dice.between(1, 4));
    return Object.assign(
      this.#named('enum', namespace),
      { symbols },
      dice.oneIn(3) && { default: dice.pick(symbols) },
    );
  }

  #named(type: string, enclosing: string): Definition {
    const dice = this.#dice;
    const namespace = dice.oneIn(2) ? enclosing : dice.oneIn(15) ? '' : dice.pick(NAMESPACES);
    const prefix = namespace === '' ? '' : `${namespace}.`;
    let name = dice.pick(TYPE_NAMES);
    while (this.definitions.has(prefix + name)) name += dice.below(10);

    const definition: Definition = this.decorated({ name, type });
    if (namespace !== '' && dice.oneIn(4)) definition.name = prefix + name;
    else if (namespace !== enclosing || dice.oneIn(4)) definition.namespace = namespace;
    if (dice.oneIn(8))
      definition.aliases = dice.some(3, () => dice.pick(['', '', '.', 'bank.']) + dice.pick(TYPE_NAMES));
    this.definitions.set(prefix + name, definition);
    this.#fullNames.set(definition, prefix + name);
    return definition;
  }
}

export function generateSchema(dice: Dice, maker = new SchemaMaker(dice)): TypeJson {
  return dice.oneIn(5) ? maker.type(2, '') : maker.record(3, '');
}
