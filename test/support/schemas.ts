/** Small schemas in the three languages, and records that are framed by hand. */
export const ORDER = {
  type: 'record',
  name: 'Order',
  fields: [
    { name: 'id', type: 'long' },
    { name: 'status', type: { type: 'enum', name: 'Status', symbols: ['OPEN', 'PAID'] } },
  ],
};

export const PROTO = `syntax = "proto3";
package shop;
message Key { string id = 1; }
message Order {
  message Line { int32 count = 1; }
  int64 id = 1;
  bytes token = 2;
}`;

export const PAYMENT = { type: 'object', properties: { id: { type: 'integer' } }, required: ['id'] };

/** The smallest integer that a double rounds. */
export const BIG = 2n ** 53n + 1n;

export const hex = (digits) => Buffer.from(digits.replaceAll(' ', ''), 'hex');

/** The id prefix, and then these bytes. */
export const framed = (id, digits) => hex(`00 ${id.toString(16).padStart(8, '0')} ${digits}`);

/** A number as Java's LongSerializer writes it. */
export const long = (number) => hex(number.toString(16).padStart(16, '0'));
