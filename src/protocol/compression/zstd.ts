/*
 * zstd (RFC 8878): one or more frames, which libzstd parses.
 *
 *   frame:  28 b5 2f fd | header, with or without the inflated size | block... | [checksum]
 *
 * Kafka's Java client does not declare the decompressed size. So decompression starts with an output buffer of a fixed
 * size, and is repeated with a larger one if that was too small.
 */
import { once } from '../../host/addon.ts';
import { invariant } from '../../host/errors.ts';
import { MalformedError } from '../errors.ts';
import { type Codec, DecompressionLimitError } from './codec.ts';
import { ZstdInstance, type ZstdResult } from './zstd-wasm.ts';

const DEFAULT_LEVEL = 3;
/** This is libzstd's error code `dstSize_tooSmall`. */
const OUT_OF_ROOM = 70;
/** The first output buffer can be large at little cost, because a page uses memory only once it is written to. */
const INITIAL_OUTPUT_BYTES = 8 * 1024 * 1024;
const MAX_KEPT_HEAP_BYTES = 32 * 1024 * 1024;

/** Reuses one instance of libzstd, but discards it after a large batch has grown its heap, which cannot shrink. */
class ZstdRunner {
  #kept: ZstdInstance | undefined;

  run(job: (instance: ZstdInstance) => ZstdResult): ZstdResult {
    const instance = this.#kept ?? new ZstdInstance();
    this.#kept = undefined;
    const result = job(instance);
    if (instance.heapBytes <= MAX_KEPT_HEAP_BYTES) this.#kept = instance;
    return result;
  }
}

const runner = once(() => new ZstdRunner());

export const zstd: Codec = {
  compress(bytes, level = DEFAULT_LEVEL) {
    const result = runner().run((instance) => instance.compress(bytes, level));
    invariant(typeof result !== 'number', 'zstd compresses within its own bound');
    return Buffer.from(result);
  },

  inflate(bytes, maxBytes) {
    for (let offer = INITIAL_OUTPUT_BYTES; ; offer *= 8) {
      const room = Math.min(offer, maxBytes);
      const result = runner().run((instance) => instance.decompress(bytes, room));
      if (typeof result !== 'number') return result;
      if (result !== OUT_OF_ROOM) {
        throw new MalformedError(`The zstd data does not inflate: libzstd reports error ${result}`);
      }
      if (room === maxBytes) throw new DecompressionLimitError(maxBytes);
    }
  },
};
