import { expect, test } from 'vitest';
import { formatSubject } from '../../src/host/distinguished-name.ts';

/** One ASN.1 value in hex. The content must be shorter than 128 bytes. */
const tlv = (tag, ...parts) => Buffer.of(tag, parts.join('').length / 2).toString('hex') + parts.join('');
const text = (value, tag = 0x0c) => tlv(tag, Buffer.from(value).toString('hex'));
const attribute = (oid, value) => tlv(0x30, tlv(0x06, oid), value);
const name = (...attributes) => tlv(0x31, ...attributes);
const [CN, OU, EMAIL] = ['550403', '55040b', '2a864886f70d010901'];

/** The outline of a certificate, in which only the subject has content. */
function certificateOf(subject, version = tlv(0xa0, '020102')) {
  return Buffer.from(tlv(0x30, tlv(0x30, version, '020101', '3000', '3000', '3000', subject)), 'hex');
}

test.each([
  ['CN=a,OU=b', [name(attribute(OU, text('b'))), name(attribute(CN, text('a')))]],
  ['CN=a+OU=b', [name(attribute(CN, text('a')), attribute(OU, text('b', 0x13)))]],
  ['CN=\\ Zoë\\, \\#1\\ ', [name(attribute(CN, text(' Zoë, #1 ')))]],
  ['CN=\\00a\\00b', [name(attribute(CN, tlv(0x1e, '00610062')))]],
  ['CN=#120131', [name(attribute(CN, text('1', 0x12)))]],
  ['1.2.840.113549.1.9.1=#16056140622e63', [name(attribute(EMAIL, text('a@b.c', 0x16)))]],
  [
    '2.25.329800735698586629295641978511506172918=#0c0178',
    [name(attribute('6983f09da7ebcfdee0c7a1a7b2c0948cc8f9d776', text('x')))],
  ],
  ['', []],
])('a subject is formatted as %j, with or without a version field', (expected, names) => {
  expect(formatSubject(certificateOf(tlv(0x30, ...names)))).toBe(expected);
  expect(formatSubject(certificateOf(tlv(0x30, ...names), ''))).toBe(expected);
});

test('a subject of indefinite length, or a certificate that is cut short, has no name', () => {
  const alice = name(attribute(CN, text('alice')));
  expect(formatSubject(certificateOf(`3080${alice}0000`))).toBeUndefined();
  expect(formatSubject(certificateOf(tlv(0x30, alice)).subarray(0, -1))).toBeUndefined();
});
