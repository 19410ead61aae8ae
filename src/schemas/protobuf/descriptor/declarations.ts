/**
 * The names, types and numbers of `google/protobuf/descriptor.proto`, without the parts that only editions use. Descriptors
 * are read and written by this table with the records' own codec, which also gives custom options their bytes. A library's
 * reflection would have to be loaded before the first schema is parsed, and takes ten times as long as this table.
 */

/** In `fields`, a `*` stands for `repeated`. All other fields are optional. */
function message(name: string, fields: string, ...rest: string[]): string {
  const labelled = fields
    .split(/,\s+/)
    .map((field) => (field.startsWith('*') ? `repeated ${field.slice(1)};` : `optional ${field};`));
  return `message ${name} { ${labelled.join(' ')} ${rest.join(' ')} }`;
}

function options(owner: string, fields: string, ...rest: string[]): string {
  const all = `${fields && `${fields}, `}*UninterpretedOption uninterpreted_option=999`;
  return message(`${owner}Options`, all, ...rest, 'extensions 1000 to max;');
}

function enumOf(name: string, first: number, values: string, prefix = ''): string {
  const numbered = values.split(/\s+/).map((value, index) => `${prefix}${value} = ${first + index};`);
  return `enum ${name} { ${numbered.join(' ')} }`;
}

const DECLARATIONS = [
  message('FileDescriptorSet', '*FileDescriptorProto file=1'),
  message(
    'FileDescriptorProto',
    `string name=1, string package=2, *string dependency=3, *DescriptorProto message_type=4,
    *EnumDescriptorProto enum_type=5, *ServiceDescriptorProto service=6, *FieldDescriptorProto extension=7,
    FileOptions options=8, SourceCodeInfo source_code_info=9, *int32 public_dependency=10, *int32 weak_dependency=11,
    string syntax=12`,
  ),
  message(
    'DescriptorProto',
    `string name=1, *FieldDescriptorProto field=2, *DescriptorProto nested_type=3, *EnumDescriptorProto enum_type=4,
    *ExtensionRange extension_range=5, *FieldDescriptorProto extension=6, MessageOptions options=7,
    *OneofDescriptorProto oneof_decl=8, *ReservedRange reserved_range=9, *string reserved_name=10`,
    message('ExtensionRange', 'int32 start=1, int32 end=2, ExtensionRangeOptions options=3'),
    message('ReservedRange', 'int32 start=1, int32 end=2'),
  ),
  message(
    'FieldDescriptorProto',
    `string name=1, string extendee=2, int32 number=3, Label label=4, Type type=5, string type_name=6,
    string default_value=7, FieldOptions options=8, int32 oneof_index=9, string json_name=10, bool proto3_optional=17`,
    enumOf(
      'Type',
      1,
      'DOUBLE FLOAT INT64 UINT64 INT32 FIXED64 FIXED32 BOOL STRING GROUP MESSAGE BYTES UINT32 ENUM SFIXED32 SFIXED64 SINT32 SINT64',
      'TYPE_',
    ),
    enumOf('Label', 1, 'OPTIONAL REQUIRED REPEATED', 'LABEL_'),
  ),
  message('OneofDescriptorProto', 'string name=1, OneofOptions options=2'),
  message(
    'EnumDescriptorProto',
    `string name=1, *EnumValueDescriptorProto value=2, EnumOptions options=3, *EnumReservedRange reserved_range=4,
    *string reserved_name=5`,
    message('EnumReservedRange', 'int32 start=1, int32 end=2'),
  ),
  message('EnumValueDescriptorProto', 'string name=1, int32 number=2, EnumValueOptions options=3'),
  message(
    'ServiceDescriptorProto',
    'string name=1, *MethodDescriptorProto method=2, ServiceOptions options=3',
  ),
  message(
    'MethodDescriptorProto',
    `string name=1, string input_type=2, string output_type=3, MethodOptions options=4, bool client_streaming=5,
    bool server_streaming=6`,
  ),
  options(
    'File',
    `string java_package=1, string java_outer_classname=8, OptimizeMode optimize_for=9, bool java_multiple_files=10,
    string go_package=11, bool cc_generic_services=16, bool java_generic_services=17, bool py_generic_services=18,
    bool java_generate_equals_and_hash=20, bool deprecated=23, bool java_string_check_utf8=27, bool cc_enable_arenas=31,
    string objc_class_prefix=36, string csharp_namespace=37, string swift_prefix=39, string php_class_prefix=40,
    string php_namespace=41, string php_metadata_namespace=44, string ruby_package=45`,
    enumOf('OptimizeMode', 1, 'SPEED CODE_SIZE LITE_RUNTIME'),
  ),
  options(
    'Message',
    `bool message_set_wire_format=1, bool no_standard_descriptor_accessor=2, bool deprecated=3, bool map_entry=7,
    bool deprecated_legacy_json_field_conflicts=11`,
  ),
  options(
    'Field',
    `CType ctype=1, bool packed=2, bool deprecated=3, bool lazy=5, JSType jstype=6, bool weak=10, bool unverified_lazy=15,
    bool debug_redact=16, OptionRetention retention=17, *OptionTargetType targets=19`,
    enumOf('CType', 0, 'STRING CORD STRING_PIECE'),
    enumOf('JSType', 0, 'NORMAL STRING NUMBER', 'JS_'),
    enumOf('OptionRetention', 0, 'UNKNOWN RUNTIME SOURCE', 'RETENTION_'),
    enumOf(
      'OptionTargetType',
      0,
      'UNKNOWN FILE EXTENSION_RANGE MESSAGE FIELD ONEOF ENUM ENUM_ENTRY SERVICE METHOD',
      'TARGET_TYPE_',
    ),
  ),
  options('Oneof', ''),
  options(
    'ExtensionRange',
    '*Declaration declaration=2, VerificationState verification=3',
    message(
      'Declaration',
      'int32 number=1, string full_name=2, string type=3, bool reserved=5, bool repeated=6',
    ),
    enumOf('VerificationState', 0, 'DECLARATION UNVERIFIED'),
  ),
  options('Enum', 'bool allow_alias=2, bool deprecated=3, bool deprecated_legacy_json_field_conflicts=6'),
  options('EnumValue', 'bool deprecated=1, bool debug_redact=3'),
  options('Service', 'bool deprecated=33'),
  options(
    'Method',
    'bool deprecated=33, IdempotencyLevel idempotency_level=34',
    enumOf('IdempotencyLevel', 0, 'IDEMPOTENCY_UNKNOWN NO_SIDE_EFFECTS IDEMPOTENT'),
  ),
  message(
    'UninterpretedOption',
    `*NamePart name=2, string identifier_value=3, uint64 positive_int_value=4, int64 negative_int_value=5,
    double double_value=6, bytes string_value=7, string aggregate_value=8`,
    message('NamePart', 'string name_part=1, bool is_extension=2'),
  ),
  message(
    'SourceCodeInfo',
    '*Location location=1',
    message(
      'Location',
      `*int32 path=1 [packed=true], *int32 span=2 [packed=true], string leading_comments=3, string trailing_comments=4,
      *string leading_detached_comments=6`,
    ),
  ),
];

export const DESCRIPTOR_DECLARATIONS = `syntax = "proto2"; package google.protobuf; ${DECLARATIONS.join('\n')}`;
