/** Random options: standard ones, Confluent's own, and custom ones that a file may or may not declare. */
import type { Dice } from '../../harness/dice.ts';

export const OPTION_DECLARATIONS = `import "google/protobuf/descriptor.proto";
message Rule { optional int32 min = 1; repeated string in = 2; optional Rule not = 3; }
extend google.protobuf.FieldOptions { optional Rule rule = 5001; repeated Rule rules = 5002; optional double weight = 5000; }`;

const STANDARD = {
  file: [
    'java_package = "com.acme"',
    'optimize_for = SPEED',
    "go_package = 'acme/v1;acme'",
    'java_multiple_files = true',
  ],
  message: ['deprecated = true', 'no_standard_descriptor_accessor = false'],
  field: ['deprecated = true', 'packed = false', 'jstype = JS_STRING', 'ctype = CORD'],
  oneof: [],
  enum: ['allow_alias = true', 'deprecated = false'],
  enum_value: ['deprecated = true'],
  service: ['deprecated = true'],
  method: ['idempotency_level = IDEMPOTENT', 'deprecated = true'],
};

const NUMBERS = [
  '0',
  '7',
  '-3',
  '0x1f',
  '010',
  '1.50',
  '-0.25',
  '1e3',
  '2.5E-2',
  '0.12345',
  '1234567.8915',
  '9007199254740993',
  '-inf',
];
const TEXTS = ['""', '"PII"', "'a\"b'", '"x\\ny\\\\"', '"é" "\\101"', '"it\'s"'];

function randomValue(dice: Dice, depth: number): string {
  const several = (make: () => string): string[] => Array.from({ length: dice.below(4) }, make);
  switch (dice.below(depth > 1 ? 3 : 5)) {
    case 0:
      return dice.pick(NUMBERS);
    case 1:
      return dice.pick(TEXTS);
    case 2:
      return dice.pick(['true', 'false', 'HIGH']);
    case 3:
      return `[${several(() => randomValue(dice, 2)).join(', ')}]`;
    default: {
      const member = (): string =>
        `${dice.pick(['min', 'in', 'not', '[a.b]'])}: ${randomValue(dice, depth + 1)}`;
      return `{ ${several(member).join(dice.pick([', ', ' ', '; ']))} }`;
    }
  }
}

/** Mostly none. */
export function randomOptions(dice: Dice, owner: keyof typeof STANDARD): string[] {
  const meta = `(confluent.${owner}_meta)`;
  const makers = [
    () => dice.pick(STANDARD[owner]) ?? '(weight) = 1',
    () => `${meta}.${dice.pick(['doc', 'tags'])} = ${dice.pick(TEXTS)}`,
    () =>
      `${meta} = { tags: [${dice.some(2, () => dice.pick(TEXTS)).join()}] params { value: "2" key: "scale" } }`,
    () => `(weight) = ${dice.pick(NUMBERS)}`,
    () =>
      `${dice.pick(['(rule)', '(rules)'])}${dice.pick(['.min', '.in', '.not.min'])} = ${randomValue(dice, 2)}`,
    () => `${dice.pick(['(rule)', '(rules)', '(other.thing)'])} = ${randomValue(dice, 0)}`,
  ];
  return dice.oneIn(6) ? dice.some(3, () => dice.pick(makers)()) : [];
}
