/**
 * Runs the libzstd of the package @bokuweb/zstd-wasm without that package's loader, which is asynchronous and never
 * releases its heap. The one-letter export names come from the package's minifier, which is why its version is pinned.
 */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { once } from '../../host/addon.ts';
import { loadLibrary } from './codec.ts';

interface Exports {
  f: { buffer: ArrayBuffer; grow(pages: number): number };
  g: () => void;
  i: (sourceBytes: number) => number;
  m: (target: number, room: number, source: number, sourceBytes: number, level: number) => number;
  r: (target: number, room: number, source: number, sourceBytes: number) => number;
  s: (bytes: number) => number;
  t: (pointer: number) => void;
}

// TypeScript declares WebAssembly only in its DOM library, which this project does not include.
declare const WebAssembly: {
  Module: new (binary: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: Exports };
};

const PAGE_BYTES = 64 * 1024;

const compiled = once(() =>
  loadLibrary('@bokuweb/zstd-wasm', (name) => {
    const entry = createRequire(import.meta.url).resolve(name);
    return new WebAssembly.Module(readFileSync(join(dirname(entry), 'zstd.wasm')));
  }),
);

/**
 * Either a view of the heap, which is valid until the instance's next call, or libzstd's error code as a positive
 * number.
 */
export type ZstdResult = Buffer | number;

/** One instance of libzstd, with a heap that can grow but never shrink. */
export class ZstdInstance {
  readonly #exports: Exports;
  /**
   * The heap address of the memory that holds the last call's input and output. This memory is freed only by the next
   * call, because the returned result points into it.
   */
  #region = 0;

  constructor() {
    const module = compiled();
    const resizeHeap = (bytes: number): number => this.#resizeHeap(bytes >>> 0);
    // The imports `a` to `d` implement signals and exit(), which libzstd uses only when it calls abort().
    const imports = { a: aborted, b: aborted, c: aborted, d: aborted, e: resizeHeap };
    this.#exports = new WebAssembly.Instance(module, { a: imports }).exports;
    const { g: runConstructors } = this.#exports;
    runConstructors();
  }

  get heapBytes(): number {
    return this.#exports.f.buffer.byteLength;
  }

  compress(bytes: Buffer, level: number): ZstdResult {
    const { i: compressBound, m: compress } = this.#exports;
    const room = compressBound(bytes.length);
    const source = this.#place(bytes, room);
    const target = source + bytes.length;
    return this.#result(target, compress(target, room, source, bytes.length, level));
  }

  decompress(bytes: Buffer, room: number): ZstdResult {
    const { r: decompress } = this.#exports;
    const source = this.#place(bytes, room);
    const target = source + bytes.length;
    return this.#result(target, decompress(target, room, source, bytes.length));
  }

  /** Copies `bytes` into the heap, followed by `room` free bytes, and returns their address. */
  #place(bytes: Buffer, room: number): number {
    const { f: memory, s: malloc, t: free } = this.#exports;
    free(this.#region);
    this.#region = malloc(bytes.length + room);
    if (this.#region === 0) throw new RangeError(`zstd cannot allocate ${bytes.length + room} bytes`);
    new Uint8Array(memory.buffer).set(bytes, this.#region);
    return this.#region;
  }

  #result(target: number, size: number): ZstdResult {
    return size < 0 ? -size : Buffer.from(this.#exports.f.buffer, target, size);
  }

  /** Grows the heap for libzstd. Returns 1 on success and 0 on failure. */
  #resizeHeap(bytes: number): number {
    try {
      this.#exports.f.grow(Math.ceil((bytes - this.heapBytes) / PAGE_BYTES));
      return 1;
    } catch {
      return 0;
    }
  }
}

function aborted(): never {
  throw new Error('libzstd aborted');
}
