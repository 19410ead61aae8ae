/** Values of the codec's schemas: made up, or changed in one field. They encode, so they get past the parser. */
import type { Field, FieldType } from '../../src/protocol/codec/schema.ts';
import type { Dice } from '../../compat/harness/dice.ts';
import { EDGES, ODD_STRINGS } from './mutate.ts';

const BITS = { int8: 8, int16: 16, int32: 32 };

/** A value that a real client might put in the field, or undefined if there is no better than the default. */
export type Plausible = (name: string, type: FieldType) => unknown;

function oddValue(dice: Dice, type: FieldType): unknown {
  if (typeof type === 'object') {
    if ('struct' in type) return makeUp(dice, type.struct, () => undefined, 2);
    return Array(dice.pick([0, 1, 2, 3])).fill(oddValue(dice, type.array));
  }
  if (type === 'string') return dice.oneIn(4) ? '../outside' : dice.pick(ODD_STRINGS);
  if (type === 'bytes' || type === 'records') return dice.bytes(dice.below(80));
  if (type === 'uuid') return (dice.oneIn(2) ? dice.bytes(16) : Buffer.alloc(16)).toString('base64url');
  if (type === 'bool') return dice.oneIn(2);
  const edge = dice.oneIn(3) ? BigInt(dice.below(12) - 6) : dice.pick(EDGES);
  if (type === 'int64') return BigInt.asIntN(64, edge);
  if (type === 'float64') return Number(edge);
  return Number(type === 'uint16' ? BigInt.asUintN(16, edge) : BigInt.asIntN(BITS[type], edge));
}

function oddField(dice: Dice, [, type, , options]: Field): unknown {
  return options?.nullable && dice.oneIn(3) ? null : oddValue(dice, type);
}

/** One field in `oddness` gets an odd value. */
export function makeUp(dice: Dice, fields: readonly Field[], plausible: Plausible, oddness: number): object {
  const valueOf = (name: string, type: FieldType): unknown => {
    const value = plausible(name, type);
    if (value !== undefined || typeof type === 'string') return value;
    if ('struct' in type) return makeUp(dice, type.struct, plausible, oddness);
    return dice.some(2, () => valueOf(name, type.array) ?? oddValue(dice, type.array));
  };
  return Object.fromEntries(
    fields.map((field) => [
      field[0],
      dice.oneIn(oddness) ? oddField(dice, field) : valueOf(field[0], field[1]),
    ]),
  );
}

/** Changes one field of a decoded value in place, at any depth. */
export function mutateValue(dice: Dice, fields: readonly Field[], value: object): void {
  if (fields.length === 0) return;
  const field = dice.pick(fields);
  const [name, type] = field;
  const inner = typeof type === 'object' && 'array' in type && typeof type.array === 'object' && type.array;
  if (inner && 'struct' in inner && value[name]?.length > 0 && !dice.oneIn(3))
    mutateValue(dice, inner.struct, dice.pick(value[name]));
  else value[name] = oddField(dice, field);
}
