import { hash } from 'node:crypto';

const DIGEST_WORDS = 4;
const SLOT_BYTES = 4 * DIGEST_WORDS + 8;
const LOAD_FACTOR = 0.9;

/**
 * Maps each key to its latest offset, within a fixed amount of memory, like Kafka's SkimpyOffsetMap. The map stores 128
 * bits of a key's SHA-256 instead of the key. So long keys cost no extra memory, and a client cannot craft a colliding
 * key to have another key's records deleted.
 */
export class OffsetMap {
  readonly #digests: Int32Array;
  /** Each slot holds the offset plus one, so that 0 marks a free slot. */
  readonly #offsets: Float64Array;
  readonly #capacity: number;
  readonly #digest = new Int32Array(DIGEST_WORDS);
  #size = 0;

  /** The map allocates less than `budgetBytes` if less is enough for `maxKeys`. */
  constructor(budgetBytes: number, maxKeys: number) {
    const budgetKeys = Math.max(1, Math.floor(Math.floor(budgetBytes / SLOT_BYTES) * LOAD_FACTOR));
    this.#capacity = Math.min(budgetKeys, maxKeys + 1);
    const slotCount = Math.max(this.#capacity + 1, Math.floor(this.#capacity / LOAD_FACTOR));
    this.#digests = new Int32Array(slotCount * DIGEST_WORDS);
    this.#offsets = new Float64Array(slotCount);
  }

  get isFull(): boolean {
    return this.#size >= this.#capacity;
  }

  /** The caller must first check that the map is not full. */
  set(key: Buffer, offset: number): void {
    const slot = this.#slotOf(key);
    if (this.#offsets[slot] === 0) this.#size++;
    this.#digests.set(this.#digest, slot * DIGEST_WORDS);
    this.#offsets[slot] = offset + 1;
  }

  /** Returns the key's latest offset, or -1 if the key is not in the map. */
  get(key: Buffer): number {
    return (this.#offsets[this.#slotOf(key)] as number) - 1;
  }

  /** Returns the key's slot, or the free slot where the key belongs. It leaves the key's digest in `#digest`. */
  #slotOf(key: Buffer): number {
    const [digest, digests] = [this.#digest, this.#digests];
    // A string is cheaper to allocate than a Buffer.
    const text = hash('sha256', key, 'binary');
    for (let at = 0; at < 4 * DIGEST_WORDS; at++)
      digest[at >> 2] = ((digest[at >> 2] as number) << 8) | text.charCodeAt(at);
    for (
      let slot = ((digest[0] as number) >>> 0) % this.#offsets.length;
      ;
      slot = (slot + 1) % this.#offsets.length
    ) {
      if (this.#offsets[slot] === 0) return slot;
      let word = 0;
      while (word < DIGEST_WORDS && digests[slot * DIGEST_WORDS + word] === digest[word]) word++;
      if (word === DIGEST_WORDS) return slot;
    }
  }
}
