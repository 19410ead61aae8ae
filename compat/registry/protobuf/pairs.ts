/** Pairs of Protobuf schemas: a random file, and that file after a few of the changes that people make. */
import type { Dice } from '../../harness/dice.ts';
import type { Pair } from '../pairs.ts';
import {
  addOneof,
  type Block,
  blocksIn,
  type Field,
  freeNumber,
  isBlock,
  isField,
  MAP_KEYS,
} from './model.ts';
import {
  type Member,
  type Model,
  PACKAGES,
  randomField,
  randomLabel,
  randomModel,
  randomType,
} from './model.ts';
import { randomTypeBlock, writeModel } from './model.ts';

/** What a change may work on: one message, and a oneof and a field of it, if it has any. */
interface Place {
  readonly dice: Dice;
  readonly model: Model;
  readonly message: Block;
  readonly oneof: Block | undefined;
  readonly field: Field | undefined;
}

const SIMILAR_TYPES = [
  ['int32', 'int64', 'uint32', 'uint64', 'bool', 'google.type.DayOfWeek'],
  ['sint32', 'sint64'],
  ['fixed32', 'sfixed32', 'fixed64', 'sfixed64'],
  ['string', 'bytes'],
];

function remove(model: Model, member: Member | undefined): void {
  for (const owner of [model, ...blocksIn(model.members)])
    owner.members = owner.members.filter((each) => each !== member);
}

function move(model: Model, field: Field | undefined, to: Block): void {
  remove(model, field);
  if (field) to.members.push(field);
}

function editField(edit: (field: Field, place: Place) => Partial<Field>): (place: Place) => unknown {
  return (place) => place.field && Object.assign(place.field, edit(place.field, place));
}

const CHANGES: ((place: Place) => unknown)[] = [
  ({ dice, model, message }) => message.members.push(randomField(dice, model, freeNumber(dice, message))),
  ({ dice, model, message, oneof }) =>
    oneof?.members.push(randomField(dice, model, freeNumber(dice, message))),
  ({ model, field }) => remove(model, field),
  editField((field) => ({ name: `${field.name}_new` })),
  editField((_, { dice }) => ({ number: dice.between(1, 9) })),
  editField((_, { dice, model }) => ({ type: randomType(dice, model) })),
  editField((_, { dice, model }) => ({ type: randomType(dice, model) })),
  editField(({ type }, { dice }) => ({
    type: dice.pick(SIMILAR_TYPES.find((set) => set.includes(type)) ?? [type]),
  })),
  editField((_, { dice, model }) => ({ label: randomLabel(dice, model) })),
  editField((_, { dice, model }) => ({
    label: randomLabel(dice, model),
    type: dice.pick(['int32', 'string']),
  })),
  editField((_, { dice }) => ({ mapKey: dice.oneIn(3) ? undefined : dice.pick(MAP_KEYS) })),
  editField((field) => ({ hasEntryMessage: !field.hasEntryMessage })),
  ({ model, message, field }) => move(model, field, message),
  ({ dice, model, message, oneof, field }) => move(model, field, oneof ?? addOneof(dice, message)),
  ({ dice, model, message }) => {
    const fields = [message, ...blocksIn(message.members).filter(({ kind }) => kind === 'oneof')].flatMap(
      ({ members }) => members,
    );
    const oneof = addOneof(dice, message);
    for (const field of dice.shuffled(fields.filter(isField)).slice(0, dice.between(1, 3)))
      move(model, field, oneof);
  },
  ({ oneof }) => oneof && (oneof.name += '_new'),
  ({ model, oneof }) => remove(model, oneof),
  ({ dice, model, message }) => {
    const { members } = dice.pick([model, message]);
    members.push(randomTypeBlock(dice, members, dice.pick(['message', 'enum'])));
  },
  ({ dice, model }) =>
    blocksIn(model.members).length > 1 && remove(model, dice.pick(blocksIn(model.members))),
  ({ dice, message }) => {
    const nested = dice.pick(
      message.members.filter(isBlock).filter(({ kind }) => kind === 'message' || kind === 'enum'),
    );
    if (nested) Object.assign(nested, { kind: nested.kind === 'enum' ? 'message' : 'enum', members: [] });
  },
  ({ dice, model }) => (model.members = dice.shuffled(model.members)),
  ({ dice, model }) => dice.oneIn(2) && (model.packageName = dice.pick(PACKAGES)),
  ({ dice, model }) => {
    model.syntax = model.syntax === 'proto3' ? 'proto2' : 'proto3';
    for (const member of blocksIn(model.members).flatMap(({ members }) => members)) {
      if (typeof member !== 'string' && (member.label === '' || member.label === 'required'))
        member.label = randomLabel(dice, model);
    }
  },
];

export function generatePair(dice: Dice): Pair {
  const model = randomModel(dice);
  const older = writeModel(dice, model);
  for (let left = dice.between(1, 4); left > 0; left--) {
    const message = dice.pick(blocksIn(model.members).filter(({ kind }) => kind === 'message'));
    if (!message) break;
    const parts = message.members.filter(isBlock).filter(({ kind }) => kind === 'oneof' || kind === 'group');
    const oneof = dice.pick(parts.filter(({ kind }) => kind === 'oneof'));
    const field = dice.pick([message, ...parts].flatMap(({ members }) => members.filter(isField)));
    dice.pick(CHANGES)({ dice, model, message, oneof, field });
  }
  return { older, newer: writeModel(dice, model) };
}
