/** Schemas that are sent as a FileDescriptorProto in base64, as the clients for JavaScript and Python send them. */
import { create, type MessageInitShape, toBinary } from '@bufbuild/protobuf';
import {
  type DescriptorProtoSchema,
  type FieldDescriptorProtoSchema,
  FileDescriptorProtoSchema,
} from '@bufbuild/protobuf/wkt';
import {
  FieldDescriptorProto_Label as Label,
  FieldDescriptorProto_Type as Type,
} from '@bufbuild/protobuf/wkt';
import { format } from '../../../src/schemas/protobuf/format.ts';
import { Dice } from '../../harness/dice.ts';
import { randomModel, writeModel } from './model.ts';

type Parts<Schema extends Parameters<typeof create>[0]> = Omit<MessageInitShape<Schema>, '$typeName'>;

/** A file of proto3 with one message and one string field, and with these changes to each. */
function descriptor(
  field: Parts<typeof FieldDescriptorProtoSchema>,
  message: Parts<typeof DescriptorProtoSchema> = {},
  file: Parts<typeof FileDescriptorProtoSchema> = {},
): string {
  const fields = [{ name: 'a', number: 1, type: Type.STRING, label: Label.OPTIONAL, ...field }];
  const init = {
    name: 'a.proto',
    syntax: 'proto3',
    messageType: [{ name: 'A', field: fields, ...message }],
    ...file,
  };
  const proto = create(FileDescriptorProtoSchema, init as MessageInitShape<typeof FileDescriptorProtoSchema>);
  return Buffer.from(toBinary(FileDescriptorProtoSchema, proto)).toString('base64');
}

const ONEOF = { oneofDecl: [{ name: 'o' }] };
const PROTO2 = { syntax: 'proto2' };

const ODD_DESCRIPTORS = [
  ...['proto2', 'editions', 'proto4', ''].map((syntax) => descriptor({}, {}, { syntax })),
  descriptor({}, {}, { package: '' }),
  descriptor(
    {},
    {},
    { dependency: ['a.proto', 'b.proto', 'c.proto'], publicDependency: [0], weakDependency: [1] },
  ),
  descriptor(
    {},
    {},
    {
      options: { ccEnableArenas: true, rubyPackage: 'r', deprecated: false, optimizeFor: 2, goPackage: 'g' },
    },
  ),
  descriptor({ label: undefined }, {}, PROTO2),
  descriptor({ label: Label.REQUIRED }),
  descriptor({ type: undefined, typeName: 'A' }),
  descriptor({ type: Type.MESSAGE }),
  descriptor({ type: Type.MESSAGE, typeName: '.Missing' }),
  descriptor({ oneofIndex: 3 }),
  descriptor({}, ONEOF),
  descriptor({ label: Label.REPEATED, oneofIndex: 0 }, ONEOF),
  descriptor({ proto3Optional: true, oneofIndex: 0 }, ONEOF, PROTO2),
  descriptor({ name: 'a b' }),
  descriptor({ jsonName: '' }),
  descriptor({ defaultValue: 'x' }),
  descriptor({ defaultValue: '' }, {}, PROTO2),
  descriptor({ type: Type.BYTES, defaultValue: '\\001' }, {}, PROTO2),
  descriptor({ options: { ctype: 1, packed: true, jstype: 1, lazy: true, weak: true, debugRedact: true } }),
  descriptor({ options: { deprecated: true, retention: 1, targets: [1, 4] } }),
  descriptor({}, { options: { deprecated: true, mapEntry: false, messageSetWireFormat: true } }),
  descriptor({}, { reservedName: ['a b', ''], reservedRange: [{ start: 2, end: 3 }] }),
  descriptor(
    {},
    {
      extensionRange: [
        { start: 5, end: 9, options: { verification: 0, declaration: [{ number: 5, type: 'int32' }] } },
      ],
    },
  ),
  descriptor(
    {},
    { enumType: [{ name: 'E', value: [{ name: 'X', number: 0, options: { debugRedact: true } }] }] },
  ),
  descriptor({ name: 'ab' }).replace(/=+$/, ''),
  descriptor({}).slice(0, -8),
  `${descriptor({})}\n`,
];

/** Random files, each as text and as the descriptor that Ottla makes of it. */
const GENERATED = Array.from({ length: 150 }, (_, index) => {
  const dice = new Dice(`descriptor/${index}`);
  const text = writeModel(dice, randomModel(dice));
  return [text, format.parse(text, { references: [], isNew: false }).formattedText('serialized')];
});

export const DESCRIPTORS = [...ODD_DESCRIPTORS, ...GENERATED.flat()];
