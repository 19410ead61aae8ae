/** `format=ignore_extensions`: a file without extension ranges, extend blocks and custom options, except for Confluent's own. */
import type { Declarations, Field, Option, ProtoFile } from '../file.ts';

function standard<T extends { readonly options: readonly Option[] }>(node: T): T {
  return {
    ...node,
    options: node.options.filter(({ isCustom, name }) => !isCustom || name.startsWith('confluent.')),
  };
}

function stripField(field: Field): Field {
  return field.group
    ? { ...field, group: { ...field.group, fields: field.group.fields.map(standard) } }
    : standard(field);
}

function strip<T extends Declarations>(owner: T): T {
  return {
    ...standard(owner),
    extends: [],
    enums: owner.enums.map((node) => ({ ...standard(node), values: node.values.map(standard) })),
    messages: owner.messages.map((message) => ({
      ...strip(message),
      extensionRanges: [],
      fields: message.fields.map(stripField),
      oneofs: message.oneofs.map((oneof) => ({ ...standard(oneof), fields: oneof.fields.map(stripField) })),
    })),
  };
}

export function withoutExtensions(file: ProtoFile): ProtoFile {
  const services = file.services.map((service) => ({
    ...standard(service),
    methods: service.methods.map(standard),
  }));
  return { ...strip(file), services };
}
