import { messageOf } from '../../host/errors.ts';
import { KafkaError, MalformedError } from '../errors.ts';

export interface Codec {
  compress(bytes: Buffer, level?: number): Buffer;
  /**
   * Decompresses at most `maxBytes`. The result may be a view of `bytes`, or of a shared buffer that the next call to
   * any codec overwrites.
   */
  inflate(bytes: Buffer, maxBytes: number): Buffer;
}

/** The data may be valid, but it decompresses to more bytes than the caller allows. */
export class DecompressionLimitError extends MalformedError {
  constructor(maxBytes: number, subject = 'The records') {
    super(`${subject} inflate to more than ${maxBytes} bytes`);
  }
}

/** Wraps an error from a compression library. The libraries throw only for invalid input. */
export function undecodable(codec: string, cause: unknown): MalformedError {
  return new MalformedError(`The ${codec} data does not inflate: ${messageOf(cause)}`, { cause });
}

/** If a codec's library cannot be loaded, only batches in that codec are refused, and the broker keeps running. */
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
