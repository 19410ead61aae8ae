import { hash } from 'node:crypto';

const DIGEST_WORDS = 4;
const SLOT_BYTES = 4 * DIGEST_WORDS + 8;
const LOAD_FACTOR = 0.9;

/**
 * The latest offset of each key, in a fixed budget of memory. A key is known by 128 bits of its SHA-256, so its length
 * costs nothing, and no client can make two keys collide and have one's records deleted.
 */
export class KeyMap {
  readonly #digests: Int32Array;
  /** One more than the offset, so that 0 is a free slot. */
  readonly #offsets: Float64Array;
  readonly #capacity: number;
  readonly #digest = new Int32Array(DIGEST_WORDS);
  #size = 0;

  /** It takes less than its budget if that is enough for `maxKeys`. */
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

  /** Only while it is not full. */
  set(key: Buffer, offset: number): void {
    const slot = this.#slotOf(key);
    if (this.#offsets[slot] === 0) this.#size++;
    this.#digests.set(this.#digest, slot * DIGEST_WORDS);
    this.#offsets[slot] = offset + 1;
  }

  /** -1 for a key that it lacks. */
  get(key: Buffer): number {
    return (this.#offsets[this.#slotOf(key)] as number) - 1;
  }

  /** The key's slot, or the free one where it belongs. It leaves the key's digest in `#digest`. */
  #slotOf(key: Buffer): number {
    const [digest, digests] = [this.#digest, this.#digests];
    // A string is cheaper to make than a Buffer.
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
