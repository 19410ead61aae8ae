/** The messages of `descriptor.proto` as the codec gives and takes them. See `declarations.ts`. */

/** By the name of a standard option, or by an extension's full name in square brackets. */
export type Options = Record<string, unknown>;

interface Named {
  name?: string;
  options?: Options;
}

export interface Meta {
  doc: string;
  params: Record<string, string>;
  tags: string[];
}

export interface Range {
  start?: number;
  end?: number;
  options?: Options;
}

export interface Field extends Named {
  number?: number;
  label?: string;
  type?: string | number;
  type_name?: string;
  extendee?: string;
  default_value?: string;
  oneof_index?: number;
  json_name?: string;
  proto3_optional?: boolean;
}

export interface Enum extends Named {
  value: (Named & { number?: number })[];
  reserved_range: Range[];
  reserved_name: string[];
}

export interface Message extends Named {
  field: Field[];
  nested_type: Message[];
  enum_type: Enum[];
  extension: Field[];
  extension_range: Range[];
  oneof_decl: Named[];
  reserved_range: Range[];
  reserved_name: string[];
}

export interface Method extends Named {
  input_type?: string;
  output_type?: string;
  client_streaming?: boolean;
  server_streaming?: boolean;
}

export interface Service extends Named {
  method: Method[];
}

export interface File extends Named {
  package?: string;
  syntax?: string;
  dependency: string[];
  public_dependency: number[];
  weak_dependency: number[];
  message_type: Message[];
  enum_type: Enum[];
  extension: Field[];
  service: Service[];
}
