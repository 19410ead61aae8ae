import { messageOf } from '../../host/errors.ts';
import { KafkaError, MalformedError } from '../errors.ts';

export interface Codec {
  compress(bytes: Buffer, level?: number): Buffer;
  /** The result may lie in `bytes`, or in memory that the next call to any codec overwrites. */
  inflate(bytes: Buffer, maxBytes: number): Buffer;
}

/** The bytes may be sound, but they inflate to more than the caller has room for. */
export class InflationLimitError extends MalformedError {
  constructor(maxBytes: number, subject = 'The records') {
    super(`${subject} inflate to more than ${maxBytes} bytes`);
  }
}

/** For what a codec's library throws, since it throws only at bad input. */
export function undecodable(codec: string, cause: unknown): MalformedError {
  return new MalformedError(`The ${codec} data does not inflate: ${messageOf(cause)}`, { cause });
}

/** A library that is missing costs the broker only its codec. */
export function loadLibrary<T>(name: string, load: (name: string) => T): T {
  try {
    return load(name);
  } catch (cause) {
    throw new KafkaError(
      'UNSUPPORTED_COMPRESSION_TYPE',
      `This broker cannot load the package "${name}" on ${process.platform}-${process.arch}. ` +
        'Install Ottla again, or use another codec.',
      { cause },
    );
  }
}
