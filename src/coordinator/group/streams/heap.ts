/**
 * A binary heap. An item's rank must not change while the item is in the heap. Equal items leave it in the same order
 * as they leave Java's `PriorityQueue`.
 */
export class Heap<T> {
  readonly #items: T[] = [];
  readonly #compare: (a: T, b: T) => number;

  constructor(items: Iterable<T>, compare: (a: T, b: T) => number) {
    this.#compare = compare;
    for (const item of items) this.push(item);
  }

  push(item: T): void {
    const items = this.#items;
    let index = items.length;
    for (
      let parent;
      index > 0 && this.#compare(item, items[(parent = (index - 1) >> 1)]!) < 0;
      index = parent
    )
      items[index] = items[parent]!;
    items[index] = item;
  }

  /** Removes and returns the smallest item. */
  pop(): T | undefined {
    const items = this.#items;
    const [smallest, last] = [items[0], items.pop()];
    if (last === undefined || items.length === 0) return smallest;
    let index = 0;
    for (let child; (child = index * 2 + 1) < items.length; index = child) {
      if (child + 1 < items.length && this.#compare(items[child + 1]!, items[child]!) < 0) child++;
      if (this.#compare(last, items[child]!) <= 0) break;
      items[index] = items[child]!;
    }
    items[index] = last;
    return smallest;
  }
}
