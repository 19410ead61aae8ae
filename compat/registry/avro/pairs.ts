/** Generates an Avro schema, and a second one that differs from it by a few of the edits that schemas go through. */
import type { Dice } from '../../harness/dice.ts';
import type { Pair } from '../pairs.ts';
import {
  type Definition,
  FIELD_NAMES,
  generateSchema,
  isDefinition,
  NAMESPACES,
  PRIMITIVES,
  SchemaMaker,
  SYMBOLS,
  TYPE_NAMES,
  type TypeJson,
} from './schemas.ts';

/** A place in a schema that holds a type. */
interface Slot {
  readonly type: TypeJson;
  readonly namespace: string;
  readonly isBranch: boolean;
  replace(type: TypeJson): void;
}

const RELATED_TYPES = [
  ['int', 'long', 'float', 'double'],
  ['string', 'bytes'],
];

function namespaceInside({ name = '', namespace }: Definition, enclosing: string): string {
  return name.includes('.') ? name.replace(/\.[^.]*$/, '') : (namespace ?? enclosing);
}

/** `onChange` is called when any of the slots gets another type. */
function slotsOf(slot: Slot, onChange: () => void): Slot[] {
  const { type } = slot;
  const namespace = isDefinition(type) ? namespaceInside(type, slot.namespace) : slot.namespace;
  const inner = (holder: object, key: string | number, onInnerChange = onChange): Slot[] => {
    const replace = (other: TypeJson): void => {
      Reflect.set(holder, key, other);
      onInnerChange();
    };
    return slotsOf(
      { type: Reflect.get(holder, key), namespace, isBranch: Array.isArray(holder), replace },
      onInnerChange,
    );
  };
  if (typeof type === 'string') return [slot];
  if (Array.isArray(type)) return [slot, ...type.flatMap((_, index) => inner(type, index))];
  const inFields = (type.fields ?? []).flatMap((field) =>
    inner(field, 'type', () => {
      delete field.default;
      onChange();
    }),
  );
  return [slot, ...inFields, ...['items', 'values'].flatMap((key) => (key in type ? inner(type, key) : []))];
}

function editFields(dice: Dice, maker: SchemaMaker, record: Definition, namespace: string): void {
  const fields = record.fields!;
  const unusedName = dice.pick(
    [...FIELD_NAMES, 'old'].filter((name) => fields.every((field) => field.name !== name)),
  );
  const field = dice.pick(fields);
  const choice = dice.below(field ? 9 : 1);
  if (choice < 2) fields.push(maker.field(unusedName, 1, namespace));
  else if (choice === 2) fields.splice(fields.indexOf(field), 1);
  // Reordering makes some names stand before their definitions.
  else if (choice === 3) record.fields = dice.shuffled(fields);
  else if (choice === 4)
    field.default = field.default === undefined ? maker.defaultFor(field.type) : undefined;
  else if (choice === 5) field.name = unusedName;
  else if (choice === 6) field.aliases = [dice.pick(FIELD_NAMES)];
  else Object.assign(field, { aliases: [field.name], name: unusedName });
}

function editName(dice: Dice, definition: Definition, namespace: string): void {
  const shortName = definition.name!.split('.').at(-1)!;
  if (dice.oneIn(2))
    definition.aliases = [dice.pick([shortName, `${namespace}.${shortName}`, `.${shortName}`])];
  if (dice.oneIn(3)) Object.assign(definition, { name: shortName, namespace: dice.pick(NAMESPACES) });
  else Object.assign(definition, { name: `${dice.pick(TYPE_NAMES)}V2`, namespace });
}

function editSymbols(dice: Dice, definition: Definition): void {
  const symbols = definition.symbols!;
  const changed = dice.oneIn(2) ? [...new Set([...symbols, dice.pick(SYMBOLS)])] : symbols.slice(1);
  definition.symbols = dice.shuffled(changed);
  definition.default = dice.oneIn(3) ? changed[0] : undefined;
}

function editUnion(dice: Dice, maker: SchemaMaker, slot: Slot, branches: TypeJson[]): void {
  const choice = dice.below(6);
  const record = branches.filter(isDefinition).find(({ fields }) => fields);
  if (choice === 0) return slot.replace(dice.pick(branches) ?? 'null');
  if (choice === 1) return slot.replace(dice.shuffled(branches));
  if (choice === 2) return slot.replace(dice.shuffled(branches).slice(1));
  if (record && choice < 5) {
    // A second record of the same short name gives a reader two branches to choose from.
    const fields = dice.oneIn(2) ? [] : [maker.field(dice.pick(FIELD_NAMES), 0, 'twin')];
    return slot.replace([
      { type: 'record', name: `twin.${record.name!.split('.').at(-1)}`, fields },
      ...branches,
    ]);
  }
  const added = maker.branch(1, slot.namespace);
  const nameOf = (type: TypeJson): string => maker.branchName(type, slot.namespace);
  slot.replace([...branches.filter((branch) => nameOf(branch) !== nameOf(added)), added]);
}

function edit(dice: Dice, maker: SchemaMaker, slot: Slot): void {
  const { type } = slot;
  if (Array.isArray(type)) return editUnion(dice, maker, slot, type);
  if (!slot.isBranch && type !== 'null' && dice.oneIn(6)) return slot.replace(dice.shuffled(['null', type]));
  if (dice.oneIn(12)) return slot.replace(maker.branch(1, slot.namespace));

  const definition = isDefinition(type) ? type : { type };
  const namespace = namespaceInside(definition, slot.namespace);
  if (definition.name && dice.oneIn(5)) editName(dice, definition, namespace);
  else if (definition.fields) editFields(dice, maker, definition, namespace);
  else if (definition.symbols) editSymbols(dice, definition);
  else if (definition.size !== undefined) definition.size += dice.below(2);
  else if (definition.items)
    slot.replace(maker.decorated(dice.oneIn(3) ? { type: 'map', values: definition.items } : definition));
  else slot.replace(dice.pick(RELATED_TYPES.find((kinds) => kinds.includes(definition.type)) ?? PRIMITIVES));
}

export function generatePair(dice: Dice): Pair {
  const maker = new SchemaMaker(dice);
  let root = generateSchema(dice, maker);
  const older = JSON.stringify(root);
  for (let left = dice.pick([1, 1, 2, 3]); left > 0; left--) {
    const slots = slotsOf(
      { type: root, namespace: '', isBranch: false, replace: (type) => (root = type) },
      () => {},
    );
    const records = slots.filter(({ type }) => isDefinition(type) && type.fields);
    edit(dice, maker, dice.pick(records.length > 0 && dice.oneIn(4) ? records : slots));
  }
  return { older, newer: JSON.stringify(root, undefined, dice.oneIn(5) ? 1 : 0) };
}
