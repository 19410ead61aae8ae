/** Schemas that use other schemas' types, and changes to those types. */
import type { Case } from '../texts.ts';

function proto3(text: string, ...targets: Case[]): Case {
  const references = targets.map(
    (target) => [target.references?.length ? 'order.proto' : 'money.proto', target] as const,
  );
  return { schema: `syntax = "proto3"; ${text}`, references };
}

const MONEY =
  'message Money { int64 cents = 1; message Rate { float value = 1; } } message Unused { int32 a = 1; }';
const money = proto3(`package pay; ${MONEY}`);

const CHANGED_MONEY = [
  proto3(`package pay; ${MONEY.replace('int64', 'uint32')}`),
  proto3(`package pay; ${MONEY.replace('int64', 'string')}`),
  proto3(`package pay; ${MONEY.replace('float', 'double')}`),
  proto3(`package pay; ${MONEY.replace('int32', 'string')}`),
  proto3('package pay; message Money { int64 cents = 1; }'),
  proto3('package pay; enum Money { NONE = 0; }'),
];

const USERS: ((target: Case) => Case)[] = [
  (target) => proto3('import "money.proto"; message Order { pay.Money total = 1; }', target),
  (target) => proto3('import "money.proto"; message Order { map<string, pay.Money> totals = 1; }', target),
  (target) => proto3('import public "money.proto"; message Order {}', target),
  (target) => proto3('import "order.proto"; message Cart { Order order = 1; }', USERS[0]!(target)),
];

const order = USERS[0]!(money);
const inlined = proto3(`package pay; message Order { Money total = 1; } ${MONEY}`);
const importing = proto3('package pay; import "money.proto"; message Order { Money total = 1; }', money);
const options = proto3(
  'package opt; extend google.protobuf.FieldOptions { google.type.Money price = 5000; }',
);

export const REFERENCE_CASES: Case[] = [
  ...USERS.flatMap((user) => CHANGED_MONEY.map((target) => ({ ...user(target), older: user(money) }))),
  { ...proto3('message Order { bank.Money total = 1; }', proto3(`package bank; ${MONEY}`)), older: order },
  { ...proto3('message Order { pay.Unused total = 1; }', money), older: order },
  { ...inlined, older: importing },
  { ...importing, older: inlined },
  proto3('import "other.proto"; message Order { pay.Money.Rate rate = 1; }', money),
  proto3('import "order.proto"; message Cart { pay.Money total = 1; }', order),
  proto3('import "money.proto"; message Order { Money total = 1; }', money),
  proto3('package pay.v2; import "money.proto"; message Order { Money total = 1; }', money),
  proto3('package pay; import "money.proto"; message Money { Money inner = 1; }', money),
  proto3('package opt.x; message A { string a = 1 [(price).units = 1, (opt.price).nanos = 0x10]; }', options),
];
