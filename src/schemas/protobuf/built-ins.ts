/**
 * The files that a schema may import without a reference, as in Confluent's registry. Each is given by the names, types and
 * numbers that it declares, and is parsed only when a schema imports it.
 */
import { DESCRIPTOR_DECLARATIONS } from './descriptor/declarations.ts';
import { LinkedFile } from './symbols.ts';
import { parseProto } from './text/parse.ts';

export const DESCRIPTOR_PATH = 'google/protobuf/descriptor.proto';
export const META_PATH = 'confluent/meta.proto';

/** A message whose fields are numbered from 1, in this order. */
function message(name: string, fields: string, rest = ''): string {
  const numbered = fields.split(', ').map((field, index) => `${field} = ${index + 1};`);
  return `message ${name} { ${numbered.join(' ')} ${rest} }`;
}

/** An enum whose values are numbered from 0, in this order. */
function enumOf(name: string, values: string, prefix = ''): string {
  const numbered = values.split(/\s+/).map((value, index) => `${prefix}${value} = ${index};`);
  return `enum ${name} { ${numbered.join(' ')} }`;
}

function imports(...names: string[]): string {
  return names.map((name) => `import "google/protobuf/${name}.proto";`).join(' ');
}

export const WRAPPERS: Readonly<Record<string, string>> = {
  DoubleValue: 'double',
  FloatValue: 'float',
  Int64Value: 'int64',
  UInt64Value: 'uint64',
  Int32Value: 'int32',
  UInt32Value: 'uint32',
  BoolValue: 'bool',
  StringValue: 'string',
  BytesValue: 'bytes',
};

const GOOGLE_PROTOBUF = {
  any: [message('Any', 'string type_url, bytes value')],
  api: [
    imports('source_context', 'type'),
    message(
      'Api',
      'string name, repeated Method methods, repeated Option options, string version, ' +
        'SourceContext source_context, repeated Mixin mixins, Syntax syntax, string edition',
    ),
    message(
      'Method',
      'string name, string request_type_url, bool request_streaming, string response_type_url, ' +
        'bool response_streaming, repeated Option options, Syntax syntax, string edition',
    ),
    message('Mixin', 'string name, string root'),
  ],
  duration: [message('Duration', 'int64 seconds, int32 nanos')],
  empty: ['message Empty {}'],
  field_mask: [message('FieldMask', 'repeated string paths')],
  source_context: [message('SourceContext', 'string file_name')],
  struct: [
    message('Struct', 'map<string,Value> fields'),
    `message Value { oneof kind { NullValue null_value = 1; double number_value = 2; string string_value = 3;
      bool bool_value = 4; Struct struct_value = 5; ListValue list_value = 6; } }`,
    message('ListValue', 'repeated Value values'),
    enumOf('NullValue', 'NULL_VALUE'),
  ],
  timestamp: [message('Timestamp', 'int64 seconds, int32 nanos')],
  type: [
    imports('any', 'source_context'),
    message(
      'Type',
      'string name, repeated Field fields, repeated string oneofs, repeated Option options, ' +
        'SourceContext source_context, Syntax syntax, string edition',
    ),
    message(
      'Field',
      'Kind kind, Cardinality cardinality, int32 number, string name',
      `string type_url = 6; int32 oneof_index = 7; bool packed = 8; repeated Option options = 9;
      string json_name = 10; string default_value = 11;` +
        enumOf(
          'Kind',
          `UNKNOWN DOUBLE FLOAT INT64 UINT64 INT32 FIXED64 FIXED32 BOOL STRING GROUP MESSAGE BYTES UINT32 ENUM
          SFIXED32 SFIXED64 SINT32 SINT64`,
          'TYPE_',
        ) +
        enumOf('Cardinality', 'UNKNOWN OPTIONAL REQUIRED REPEATED', 'CARDINALITY_'),
    ),
    message(
      'Enum',
      'string name, repeated EnumValue enumvalue, repeated Option options, SourceContext source_context, ' +
        'Syntax syntax, string edition',
    ),
    message('EnumValue', 'string name, int32 number, repeated Option options'),
    message('Option', 'string name, Any value'),
    enumOf('Syntax', 'PROTO2 PROTO3 EDITIONS', 'SYNTAX_'),
  ],
  wrappers: Object.entries(WRAPPERS).map(([name, type]) => message(name, `${type} value`)),
};

const GOOGLE_TYPE = {
  calendar_period: [
    enumOf('CalendarPeriod', 'CALENDAR_PERIOD_UNSPECIFIED DAY WEEK FORTNIGHT MONTH QUARTER HALF YEAR'),
  ],
  color: [
    imports('wrappers'),
    message('Color', 'float red, float green, float blue, google.protobuf.FloatValue alpha'),
  ],
  date: [message('Date', 'int32 year, int32 month, int32 day')],
  datetime: [
    imports('duration'),
    message(
      'DateTime',
      'int32 year, int32 month, int32 day, int32 hours, int32 minutes, int32 seconds, int32 nanos',
      'oneof time_offset { google.protobuf.Duration utc_offset = 8; TimeZone time_zone = 9; }',
    ),
    message('TimeZone', 'string id, string version'),
  ],
  dayofweek: [
    enumOf('DayOfWeek', 'DAY_OF_WEEK_UNSPECIFIED MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY'),
  ],
  decimal: [message('Decimal', 'string value')],
  expr: [message('Expr', 'string expression, string title, string description, string location')],
  fraction: [message('Fraction', 'int64 numerator, int64 denominator')],
  interval: [
    imports('timestamp'),
    message('Interval', 'google.protobuf.Timestamp start_time, google.protobuf.Timestamp end_time'),
  ],
  latlng: [message('LatLng', 'double latitude, double longitude')],
  money: [message('Money', 'string currency_code, int64 units, int32 nanos')],
  month: [
    enumOf(
      'Month',
      'MONTH_UNSPECIFIED JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER',
    ),
  ],
  phone_number: [
    `message PhoneNumber { oneof kind { string e164_number = 1; ShortCode short_code = 2; } string extension = 3;
      ${message('ShortCode', 'string region_code, string number')} }`,
  ],
  postal_address: [
    message(
      'PostalAddress',
      'int32 revision, string region_code, string language_code, string postal_code, string sorting_code, ' +
        'string administrative_area, string locality, string sublocality, repeated string address_lines, ' +
        'repeated string recipients, string organization',
    ),
  ],
  quaternion: [message('Quaternion', 'double x, double y, double z, double w')],
  timeofday: [message('TimeOfDay', 'int32 hours, int32 minutes, int32 seconds, int32 nanos')],
};

const CONFLUENT = {
  meta: [
    imports('descriptor'),
    message('Meta', 'string doc, map<string,string> params, repeated string tags'),
    ...Object.entries({
      File: 'file',
      Message: 'message',
      Field: 'field',
      Enum: 'enum',
      EnumValue: 'enum_value',
    }).map(([owner, name]) => `extend google.protobuf.${owner}Options { Meta ${name}_meta = 1088; }`),
  ],
};

const CONFLUENT_TYPE = {
  decimal: [message('Decimal', 'bytes value, uint32 precision, int32 scale')],
  variant: [message('Variant', 'bytes metadata, bytes value')],
};

const PACKAGES: Record<string, Record<string, string[]>> = {
  'google.protobuf': GOOGLE_PROTOBUF,
  'google.type': GOOGLE_TYPE,
  confluent: CONFLUENT,
  'confluent.type': CONFLUENT_TYPE,
};

/** The text of each built-in file, by its import path. */
const TEXTS: ReadonlyMap<string, string> = new Map([
  [DESCRIPTOR_PATH, DESCRIPTOR_DECLARATIONS],
  ...Object.entries(PACKAGES).flatMap(([packageName, files]) =>
    Object.entries(files).map(([name, declarations]): [string, string] => [
      `${packageName.replace('.', '/')}/${name}.proto`,
      `syntax = "proto3"; package ${packageName}; ${declarations.join('\n')}`,
    ]),
  ),
]);

export class BuiltIns {
  readonly #files = new Map<string, LinkedFile>();

  file(path: string): LinkedFile | undefined {
    const text = TEXTS.get(path);
    if (text !== undefined && !this.#files.has(path)) {
      const node = parseProto(text);
      this.#files.set(
        path,
        new LinkedFile(
          path,
          node,
          node.imports.map((each) => this.file(each.path)!),
        ),
      );
    }
    return this.#files.get(path);
  }

  all(): LinkedFile[] {
    return Array.from(TEXTS.keys(), (path) => this.file(path)!);
  }
}
