// These types are published, so this file may import only types that need nothing from Node.

/** How a key or a value was decoded. */
export interface ContentFormat {
  /** The first three mean that a schema from the registry decoded it. */
  type: 'avro' | 'protobuf' | 'json-schema' | 'json' | 'text' | 'bytes';
  /** The schema id that the record names. */
  schemaId?: number;
  /** The schema's GUID, if the record names that in a header. */
  schemaGuid?: string;
  /** The full name of the Protobuf message. */
  message?: string;
  /** Why a record that seems to name a schema was left as bytes. */
  reason?: string;
}
